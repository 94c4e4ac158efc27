"""The commands that sample a picture at other positions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._options import DIRECTIONS, SAMPLERS
from .definition import Kind, Option, command, flag
from .geometry_values import AFFINE, CORNERS, MAP, PERSPECTIVE
from .sampling_options import NO_ANTIALIAS, border_arguments, border_options, choice_option
from .typed_tables import Rows
from .values import ANGLE, ASPECT, SIZE, Shape, choice

if TYPE_CHECKING:
    from .._arrays.images import Array
    from .._pipeline.pipeline import Pipeline


def _sampling_options(border: str) -> tuple[Option, ...]:
    return choice_option("interpolation", SAMPLERS, "linear"), *border_options(border)


def _sampling(default_border: str, interpolation: str, **border: Any) -> dict[str, Any]:
    outside = border_arguments(default_border, **border)
    return {"interpolation": interpolation, "premultiply": "auto", **outside}


def _matrix_options(kind: Kind, rows: str) -> tuple[Option, ...]:
    return (
        Option(
            "matrix",
            kind,
            f"{rows} rows of three numbers, or a text or .npy file that holds them.",
            required=True,
        ),
        Option(
            "direction",
            choice(DIRECTIONS),
            "Which way the matrix maps: dst_to_src, or src_to_dst as OpenCV's do.  "
            "[default: dst_to_src]",
            default="dst_to_src",
        ),
        Option("size", SIZE, "Of the result.  [default: the input's]"),
        NO_ANTIALIAS,
    )


def _warp(size: Shape | None, no_antialias: bool, **sampling: Any) -> dict[str, Any]:
    return {"shape": size, "antialias": not no_antialias, **_sampling("replicate", **sampling)}


@command(
    "warp-affine", *_matrix_options(AFFINE, "Two"), *_sampling_options("replicate"), paints=True
)
def warp_affine(steps: Pipeline, *, matrix: Rows, direction: Any, **options: Any) -> Pipeline:
    """Move, turn, scale and shear pictures by a 2x3 matrix.

    The matrix maps the output to the input: with 'a b c; d e f', output pixel (x, y) shows the
    input at (ax + by + c, dx + ey + f). With --direction src_to_dst it says where the input goes.

    \b
    Examples, which move a picture 20 pixels left and 20 pixels right:
      megimg warp-affine in.png -o left.png --matrix '1 0 20; 0 1 0'
      megimg warp-affine in.png -o right.png --matrix '1 0 20; 0 1 0' --direction src_to_dst
    """
    return steps.warp_affine(matrix, direction=direction, **_warp(**options))


@command(
    "warp-perspective",
    *_matrix_options(PERSPECTIVE, "Three"),
    *_sampling_options("replicate"),
    paints=True,
)
def warp_perspective(steps: Pipeline, *, matrix: Rows, direction: Any, **options: Any) -> Pipeline:
    """Change the perspective of pictures by a 3x3 matrix.

    The matrix maps the output to the input: it takes (x, y, 1) to (U, V, W), and output pixel
    (x, y) shows the input at (U/W, V/W). With --direction src_to_dst it says where the input goes.

    \b
    Examples, which move a picture 20 pixels left, and apply a homography from OpenCV:
      megimg warp-perspective in.png -o left.png --matrix '1 0 20; 0 1 0; 0 0 1'
      megimg warp-perspective in.png -o aligned.png --matrix h.txt --direction src_to_dst
    """
    return steps.warp_perspective(matrix, direction=direction, **_warp(has_gaps=True, **options))


@command(
    "rectify",
    Option(
        "corners",
        CORNERS,
        "The page's four corners as X,Y in pixels, or a text or .npy file that holds them.",
        required=True,
    ),
    Option("size", SIZE, "Of the result.  [default: keeps all detail]"),
    Option(
        "aspect",
        ASPECT,
        "The page's proportions, such as 210:297.  [default: estimated from the perspective]",
    ),
    NO_ANTIALIAS,
    *_sampling_options("replicate"),
    paints=True,
)
def rectify(steps: Pipeline, *, corners: Rows, aspect: float | None, **options: Any) -> Pipeline:
    """Flatten a photographed page, from its four corners.

    Listed clockwise, the first corner becomes the top left. In any other order, the page keeps
    the way up that it has in the picture.

    \b
    Example:
      megimg rectify photo.jpg -o page.png --corners '80,40 610,65 590,820 30,790'
    """
    if aspect and options["size"]:
        raise ValueError("give --size or --aspect, not both")
    return steps.rectify(corners, aspect=aspect, **_warp(**options))


@command(
    "remap",
    Option(
        "map",
        MAP,
        "A .npy array of shape (height, width, 2), which is also the result's size.",
        required=True,
    ),
    *_sampling_options("replicate"),
    paints=True,
)
def remap(steps: Pipeline, *, map: Array, **options: Any) -> Pipeline:
    """Move pixels by a map, as to undo lens distortion.

    Output pixel (x, y) shows the input at map[y, x], which is a position in pixels, x first.

    \b
    Example, after numpy.save("lens.npy", numpy.dstack([map_x, map_y])):
      megimg remap frames/*.png -o straight/ --map lens.npy
    """
    return steps.remap(map, **_sampling("replicate", has_gaps=True, **options))


@command(
    "rotate",
    Option("degrees", ANGLE, "Counter-clockwise; below 0, clockwise.", required=True),
    flag("no-expand", "Keep the size, and lose the corners."),
    *_sampling_options("constant"),
    paints=True,
)
def rotate(steps: Pipeline, *, degrees: float, no_expand: bool, **options: Any) -> Pipeline:
    """Turn pictures about their centre.

    The result grows to hold the whole picture. Quarter turns only move pixels.

    \b
    Examples:
      megimg rotate scan.png -o upright.png --degrees -90
      megimg rotate photo.jpg -o level.jpg --degrees 2.5 --no-expand --border reflect
    """
    return steps.rotate(degrees, expand=not no_expand, **_sampling("constant", **options))
