"""What an operator makes of an image's spec. Each module here serves several operators."""
