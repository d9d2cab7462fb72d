"""The result of `impute`, and its `.oov` file."""
