import pytest

import megimg


def test_importing_the_package_loads_only_its_version(script):
    code = """
        import sys, megimg
        print(*(name for name in sys.modules if name.startswith(("megimg.", "numpy", "PIL"))))
    """
    assert script(code) == ["megimg._version"]


def test_an_operator_loads_neither_pillow_nor_click(script):
    code = """
        import sys, numpy, megimg
        megimg.resize(numpy.zeros((9, 9), "uint8"), (5, 5))
        print(*{"PIL", "click", "multiprocessing"} & sys.modules.keys())
    """
    assert script(code) == []


@pytest.mark.parametrize("variables", [{}, {"GOMP_SPINCOUNT": "7"}, {"OMP_WAIT_POLICY": "active"}])
def test_the_environment_is_left_as_it_was(script, variables):
    code = """
        import os, subprocess, numpy

        def environments():
            return dict(os.environ), sorted(subprocess.check_output(["env"]).splitlines())

        before = environments()
        import megimg
        megimg.resize(numpy.zeros((900, 900), "uint8"), (500, 500))
        print(environments() == before)
    """
    assert script(code, **variables) == ["True"]


def test_every_public_name_resolves_and_is_listed():
    for name in megimg.__all__:
        assert getattr(megimg, name).__name__.rpartition(".")[2] == name
    assert set(dir(megimg)) == {*megimg.__all__, "__version__"}


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'resise'"):
        _ = megimg.resise


def test_everyday_files_load_no_library_but_their_codec(script):
    code = """
        import io, sys, numpy, megimg
        for format in ("jpeg", "png"):
            megimg.write(file := io.BytesIO(), numpy.zeros((9, 9, 3), "uint8"), format=format)
            megimg.read(file.getvalue(), mode="RGB")
        print(*{"tifffile", "PIL", "pillow_heif", "numpy.ma"} & sys.modules.keys())
    """
    assert script(code) == []


def test_a_recipe_loads_no_click(script, tmp_path):
    (tmp_path / "r.toml").write_text("version = 1\n[[step]]\nop = 'resize'\nwidth = 5")
    code = f"""
        import sys, megimg
        megimg.Pipeline.from_recipe({str(tmp_path / "r.toml")!r})
        print(*{{"click"}} & sys.modules.keys())
    """
    assert script(code) == []
