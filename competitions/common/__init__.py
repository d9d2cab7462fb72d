"""What the competitions share: options, folds, the cache of fits, workers and the training loop."""
