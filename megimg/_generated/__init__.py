"""Written by tools/generate.py from the declarations in `_ops`. Do not edit."""
