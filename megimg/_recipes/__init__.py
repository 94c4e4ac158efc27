"""The commands that are also a recipe's steps: their names, options and defaults.

`definition` says what a command is, `values` reads their options, and `catalogue` lists them.
The command line's help is made from these modules, so they import neither NumPy nor Pillow until a
value needs them, and never click.
"""
