"""The operators, each declared once. `declaration` says how, and `tools/generate.py` derives the
functions, the `Pipeline` methods, the gradients and the commands.
"""
