"""Planning a chain of operators, and running it on an array or a picture, whole or in part."""
