# Written by tools/generate.py. Do not edit.
"""The module of each public name, and the same for type checkers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
    from ._ops.content import content_box as content_box
    from ._ops.content import trim as trim
    from ._ops.deskew import skew_angle as skew_angle
    from ._ops.expand import repeat as repeat
    from ._ops.expand import tile as tile
    from ._ops.functions import adaptive_pool as adaptive_pool
    from ._ops.functions import adjust as adjust
    from ._ops.functions import autocontrast as autocontrast
    from ._ops.functions import blend as blend
    from ._ops.functions import box_blur as box_blur
    from ._ops.functions import closing as closing
    from ._ops.functions import composite as composite
    from ._ops.functions import convert_dtype as convert_dtype
    from ._ops.functions import correlate as correlate
    from ._ops.functions import crop as crop
    from ._ops.functions import cvt_color as cvt_color
    from ._ops.functions import dilate as dilate
    from ._ops.functions import equalize as equalize
    from ._ops.functions import erode as erode
    from ._ops.functions import flip as flip
    from ._ops.functions import gaussian_blur as gaussian_blur
    from ._ops.functions import invert as invert
    from ._ops.functions import lut as lut
    from ._ops.functions import median_blur as median_blur
    from ._ops.functions import normalize as normalize
    from ._ops.functions import opening as opening
    from ._ops.functions import pad as pad
    from ._ops.functions import pool as pool
    from ._ops.functions import posterize as posterize
    from ._ops.functions import rectify as rectify
    from ._ops.functions import remap as remap
    from ._ops.functions import resize as resize
    from ._ops.functions import rotate as rotate
    from ._ops.functions import sharpen as sharpen
    from ._ops.functions import solarize as solarize
    from ._ops.functions import threshold as threshold
    from ._ops.functions import warp_affine as warp_affine
    from ._ops.functions import warp_perspective as warp_perspective
    from ._ops.histogram import histogram as histogram
    from ._ops.layout import convert_layout as convert_layout
    from ._ops.polygons import fill_polygons as fill_polygons
    from ._pipeline.mosaic import mosaic as mosaic
    from ._pipeline.pipeline import Pipeline as Pipeline
    from ._pipeline.samples import Sample as Sample
    from ._runtime.info import RuntimeInfo as RuntimeInfo
    from ._runtime.info import runtime_info as runtime_info
    from ._runtime.threads import get_num_threads as get_num_threads
    from ._runtime.threads import num_threads as num_threads
    from ._runtime.threads import set_num_threads as set_num_threads

__all__ = [
    "BatchReport",
    "FileResult",
    "ImageFileError",
    "ImageFileWarning",
    "ImageInfo",
    "Metadata",
    "Pipeline",
    "Quantized",
    "RuntimeInfo",
    "Sample",
    "adaptive_pool",
    "adjust",
    "autocontrast",
    "blend",
    "box_blur",
    "closing",
    "composite",
    "content_box",
    "convert_dtype",
    "convert_layout",
    "correlate",
    "crop",
    "cvt_color",
    "dilate",
    "equalize",
    "erode",
    "fill_polygons",
    "flip",
    "gaussian_blur",
    "get_num_threads",
    "grad",
    "histogram",
    "info",
    "invert",
    "lut",
    "matrices",
    "median_blur",
    "mosaic",
    "normalize",
    "num_threads",
    "opening",
    "pad",
    "pool",
    "posterize",
    "read",
    "rectify",
    "remap",
    "repeat",
    "resize",
    "rotate",
    "run_batch",
    "runtime_info",
    "set_num_threads",
    "sharpen",
    "skew_angle",
    "solarize",
    "threshold",
    "tile",
    "trim",
    "typing",
    "warp_affine",
    "warp_perspective",
    "write",
]

HOMES = {
    "adaptive_pool": "_ops.functions",
    "adjust": "_ops.functions",
    "autocontrast": "_ops.functions",
    "blend": "_ops.functions",
    "box_blur": "_ops.functions",
    "closing": "_ops.functions",
    "composite": "_ops.functions",
    "convert_dtype": "_ops.functions",
    "convert_layout": "_ops.layout",
    "correlate": "_ops.functions",
    "crop": "_ops.functions",
    "cvt_color": "_ops.functions",
    "dilate": "_ops.functions",
    "equalize": "_ops.functions",
    "erode": "_ops.functions",
    "flip": "_ops.functions",
    "gaussian_blur": "_ops.functions",
    "invert": "_ops.functions",
    "lut": "_ops.functions",
    "median_blur": "_ops.functions",
    "normalize": "_ops.functions",
    "opening": "_ops.functions",
    "pad": "_ops.functions",
    "pool": "_ops.functions",
    "posterize": "_ops.functions",
    "rectify": "_ops.functions",
    "remap": "_ops.functions",
    "repeat": "_ops.expand",
    "resize": "_ops.functions",
    "rotate": "_ops.functions",
    "sharpen": "_ops.functions",
    "solarize": "_ops.functions",
    "threshold": "_ops.functions",
    "tile": "_ops.expand",
    "warp_affine": "_ops.functions",
    "warp_perspective": "_ops.functions",
    "Quantized": "_arrays.quantized",
    "BatchReport": "_batch.results",
    "FileResult": "_batch.results",
    "run_batch": "_batch.run",
    "ImageFileError": "_files.errors",
    "ImageFileWarning": "_files.errors",
    "ImageInfo": "_files.information",
    "info": "_files.information",
    "Metadata": "_files.metadata",
    "read": "_files.reading",
    "write": "_files.writing",
    "content_box": "_ops.content",
    "trim": "_ops.content",
    "skew_angle": "_ops.deskew",
    "histogram": "_ops.histogram",
    "fill_polygons": "_ops.polygons",
    "mosaic": "_pipeline.mosaic",
    "Pipeline": "_pipeline.pipeline",
    "Sample": "_pipeline.samples",
    "RuntimeInfo": "_runtime.info",
    "runtime_info": "_runtime.info",
    "get_num_threads": "_runtime.threads",
    "num_threads": "_runtime.threads",
    "set_num_threads": "_runtime.threads",
}
