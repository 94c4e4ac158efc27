"""Fast, exact image operators for NumPy arrays and the command line.

The names in `__all__` are the public interface; everything else is private. Each is imported
on first use, so that the command line can show its help without loading NumPy.
"""

import typing as _typing
from importlib import import_module as _import_module

from ._version import VERSION as __version__  # noqa: F401

_MODULES = ["grad", "matrices", "typing"]
# The operators come from their registry. After a change here, run `make generate`.
_HOMES = {
    "_arrays.quantized": ["Quantized"],
    "_batch.results": ["BatchReport", "FileResult"],
    "_batch.run": ["run_batch"],
    "_files.errors": ["ImageFileError", "ImageFileWarning"],
    "_files.information": ["ImageInfo", "info"],
    "_files.metadata": ["Metadata"],
    "_files.reading": ["read"],
    "_files.writing": ["write"],
    "_ops.content": ["content_box", "trim"],
    "_ops.deskew": ["skew_angle"],
    "_ops.histogram": ["histogram"],
    "_ops.polygons": ["fill_polygons"],
    "_pipeline.mosaic": ["mosaic"],
    "_pipeline.pipeline": ["Pipeline"],
    "_pipeline.samples": ["Sample"],
    "_runtime.info": ["RuntimeInfo", "runtime_info"],
    "_runtime.threads": ["get_num_threads", "num_threads", "set_num_threads"],
}

if _typing.TYPE_CHECKING:
    from ._names import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return _import_module(f".{name}", __name__)
        names = _import_module("._names", __name__)
        if name == "__all__":
            return names.__all__
        if name not in names.HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(_import_module(f".{names.HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
