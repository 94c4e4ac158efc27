"""The backward passes, which megimg.grad makes public."""
