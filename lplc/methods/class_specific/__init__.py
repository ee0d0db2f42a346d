"""Methods that learn atoms for each class, and none that are shared."""
