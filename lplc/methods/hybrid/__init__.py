"""Methods that learn shared atoms beside each class's own."""
