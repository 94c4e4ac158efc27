"""Compiled kernels. They see pointers, strides and numbers, never option names or layouts."""
