"""What makes an operator on arrays, and its gradient, into a function on tensors."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        "megimg.torch needs PyTorch: pip install 'megimg[torch]'", name="torch"
    ) from None
