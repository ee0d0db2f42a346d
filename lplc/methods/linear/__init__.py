"""Linear classifiers on the features themselves."""
