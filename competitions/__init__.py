"""Complete Kaggle solutions built on oovimpute."""
