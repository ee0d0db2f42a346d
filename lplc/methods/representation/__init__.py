"""Methods that code a query on the training samples."""
