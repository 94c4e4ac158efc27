"""How commands and recipes spell the steps.

`definition` says what a command is, `values` reads its options, and `catalogue` lists them all.
The command line's help is made from those modules, so they import neither NumPy nor Pillow until a
value needs them, and never click.
"""
