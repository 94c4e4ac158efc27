from importlib.util import find_spec

import pytest

USE_MEGIMG = """
    import numpy, megimg
    megimg.set_num_threads(5)
    ours = megimg.get_num_threads()
    assert (megimg.resize(numpy.ones((900, 900), "float32"), (700, 700)) == 1).all()
"""
USE_TORCH = """
    import torch
    theirs = torch.get_num_threads()
    assert torch.ones(900, 900).mul(2).sum() == 1620000
"""
USE_BOTH = """
    import megimg.torch
    image = torch.ones(4, 3, 300, 300, requires_grad=True)
    megimg.torch.resize(image * 2, scale=2).sum().backward()
    assert (image.grad == 8).all()
    print(theirs, torch.get_num_threads(), megimg.get_num_threads() == ours)
    torch.set_num_threads(3)
    print(megimg.get_num_threads() == ours)
    megimg.set_num_threads(2)
    megimg.torch.resize(image, scale=2)
    print(torch.get_num_threads())
"""


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch, the extra `torch`, is not installed")
def test_neither_changes_the_others_thread_count(script):
    alone = script(USE_TORCH, "print(theirs)")
    for order in ((USE_MEGIMG, USE_TORCH), (USE_TORCH, USE_MEGIMG)):
        assert script(*order, USE_BOTH) == [*alone, *alone, "True", "True", "3"]


def test_only_megimg_torch_imports_pytorch(script):
    code = """
        import sys
        from megimg import *
        print("torch" in sys.modules)
    """
    assert script(code) == ["False"]


def test_without_pytorch_the_error_names_the_extra(command):
    result = command("-c", "import sys; sys.modules['torch'] = None; import megimg.torch")
    assert "megimg.torch needs PyTorch: pip install 'megimg[torch]'" in result.stderr
