"""Fast, exact image operators for NumPy arrays and the command line.

The names in `__all__` are the public interface; everything else is private. Each is imported
on first use, so that the command line can show its help without loading NumPy.
"""

import typing as _typing
from importlib import import_module as _import_module

__version__ = "0.1.0"

_MODULES = ["grad", "matrices", "typing"]
_HOMES = {
    "_arrays.quantized": ["Quantized"],
    "_batch.results": ["BatchReport", "FileResult"],
    "_batch.run": ["run_batch"],
    "_files.errors": ["ImageFileError", "ImageFileWarning"],
    "_files.information": ["ImageInfo", "info"],
    "_files.metadata": ["Metadata"],
    "_files.reading": ["read"],
    "_files.writing": ["write"],
    "_ops.colour": ["cvt_color"],
    "_ops.blur": ["gaussian_blur"],
    "_ops.expand": ["repeat", "tile"],
    "_ops.layout": ["convert_layout"],
    "_ops.move": ["crop", "flip", "pad"],
    "_ops.normalize": ["normalize"],
    "_ops.pool": ["adaptive_pool", "pool"],
    "_ops.rectify": ["rectify"],
    "_ops.resize": ["resize"],
    "_ops.rotate": ["rotate"],
    "_ops.warp": ["remap", "warp_affine", "warp_perspective"],
    "_pipeline.pipeline": ["Pipeline"],
    "_runtime.info": ["RuntimeInfo", "runtime_info"],
    "_runtime.threads": ["get_num_threads", "num_threads", "set_num_threads"],
}

if _typing.TYPE_CHECKING:
    from . import grad as grad
    from . import matrices as matrices
    from . import typing as typing
    from ._arrays.quantized import Quantized as Quantized
    from ._batch.results import BatchReport as BatchReport
    from ._batch.results import FileResult as FileResult
    from ._batch.run import run_batch as run_batch
    from ._files.errors import ImageFileError as ImageFileError
    from ._files.errors import ImageFileWarning as ImageFileWarning
    from ._files.information import ImageInfo as ImageInfo
    from ._files.information import info as info
    from ._files.metadata import Metadata as Metadata
    from ._files.reading import read as read
    from ._files.writing import write as write
    from ._ops.blur import gaussian_blur as gaussian_blur
    from ._ops.colour import cvt_color as cvt_color
    from ._ops.expand import repeat as repeat
    from ._ops.expand import tile as tile
    from ._ops.layout import convert_layout as convert_layout
    from ._ops.move import crop as crop
    from ._ops.move import flip as flip
    from ._ops.move import pad as pad
    from ._ops.normalize import normalize as normalize
    from ._ops.pool import adaptive_pool as adaptive_pool
    from ._ops.pool import pool as pool
    from ._ops.rectify import rectify as rectify
    from ._ops.resize import resize as resize
    from ._ops.rotate import rotate as rotate
    from ._ops.warp import remap as remap
    from ._ops.warp import warp_affine as warp_affine
    from ._ops.warp import warp_perspective as warp_perspective
    from ._pipeline.pipeline import Pipeline as Pipeline
    from ._runtime.info import RuntimeInfo as RuntimeInfo
    from ._runtime.info import runtime_info as runtime_info
    from ._runtime.threads import get_num_threads as get_num_threads
    from ._runtime.threads import num_threads as num_threads
    from ._runtime.threads import set_num_threads as set_num_threads
else:
    __all__ = sorted([*_MODULES, *(name for names in _HOMES.values() for name in names)])

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return _import_module(f".{name}", __name__)
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(_import_module(f".{home}", __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
