"""The statistics behind every verdict. docs/statistics.md explains them."""
