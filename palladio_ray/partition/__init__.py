"""The partition command: data files in; folds, their shift, and training and test files out."""
