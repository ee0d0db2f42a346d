"""Methods that learn one dictionary for all classes, and a linear classifier on its codes."""
