"""The commands that sample a picture at other positions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import megimg
from megimg._options import DIRECTIONS, SAMPLERS

from .geometry_params import load_map, parse_affine, parse_corners, parse_perspective
from .params import Shape, parse_aspect, parse_size
from .sampling_options import (
    Command,
    antialias_option,
    border_arguments,
    border_options,
    interpolation_option,
)
from .transforming import file_options
from .typed_numbers import Rows

if TYPE_CHECKING:
    from megimg._arrays.view import Array


def _sampling_options(border: str) -> Callable[[Command], Command]:
    return lambda command: interpolation_option(SAMPLERS, "linear")(border_options(border)(command))


def _sampling(interpolation: str, **border: Any) -> dict[str, Any]:
    return {"interpolation": interpolation, "premultiply": "auto", **border_arguments(**border)}


def _matrix_options(parse: Callable[[str], Rows], rows: str) -> Callable[[Command], Command]:
    matrix = click.option(
        "--matrix",
        type=parse,
        required=True,
        metavar="NUMBERS|FILE",
        help=f"{rows} rows of three numbers, or a text or .npy file that holds them.",
    )
    direction = click.option(
        "--direction",
        type=click.Choice(DIRECTIONS, case_sensitive=False),
        default="dst_to_src",
        show_default=True,
        help="Which way the matrix maps. OpenCV's matrices are src_to_dst.",
    )
    size = click.option(
        "--size", type=parse_size, metavar="WxH", help="Of the result.  [default: the input's]"
    )
    return lambda command: matrix(direction(size(antialias_option(command))))


def _warp(size: Shape | None, no_antialias: bool, **sampling: Any) -> dict[str, Any]:
    return {"shape": size, "antialias": not no_antialias, **_sampling(**sampling)}


@click.command("warp-affine")
@_matrix_options(parse_affine, "Two")
@_sampling_options("replicate")
@file_options
def warp_affine(*, matrix: Rows, direction: Any, **options: Any) -> megimg.Pipeline:
    """Move, turn, scale and shear pictures by a 2x3 matrix.

    The matrix maps the output to the input: with 'a b c; d e f', output pixel (x, y) shows the
    input at (ax + by + c, dx + ey + f). With --direction src_to_dst it says where the input goes.

    \b
    Examples, which move a picture 20 pixels left and 20 pixels right:
      megimg warp-affine in.png -o left.png --matrix '1 0 20; 0 1 0'
      megimg warp-affine in.png -o right.png --matrix '1 0 20; 0 1 0' --direction src_to_dst
    """
    return megimg.Pipeline().warp_affine(matrix, direction=direction, **_warp(**options))


@click.command("warp-perspective")
@_matrix_options(parse_perspective, "Three")
@_sampling_options("replicate")
@file_options
def warp_perspective(*, matrix: Rows, direction: Any, **options: Any) -> megimg.Pipeline:
    """Change the perspective of pictures by a 3x3 matrix.

    The matrix maps the output to the input: it takes (x, y, 1) to (U, V, W), and output pixel
    (x, y) shows the input at (U/W, V/W). With --direction src_to_dst it says where the input goes.

    \b
    Examples, which move a picture 20 pixels left, and apply a homography from OpenCV:
      megimg warp-perspective in.png -o left.png --matrix '1 0 20; 0 1 0; 0 0 1'
      megimg warp-perspective in.png -o aligned.png --matrix h.txt --direction src_to_dst
    """
    return megimg.Pipeline().warp_perspective(matrix, direction=direction, **_warp(**options))


@click.command()
@click.option(
    "--corners",
    type=parse_corners,
    required=True,
    metavar="POINTS|FILE",
    help="The page's four corners as X,Y in pixels, or a text or .npy file that holds them.",
)
@click.option(
    "--size", type=parse_size, metavar="WxH", help="Of the result.  [default: keeps all detail]"
)
@click.option(
    "--aspect",
    type=parse_aspect,
    metavar="W:H",
    help="The page's proportions, such as 210:297.  [default: estimated from the perspective]",
)
@antialias_option
@_sampling_options("replicate")
@file_options
def rectify(*, corners: Rows, aspect: float | None, **options: Any) -> megimg.Pipeline:
    """Flatten a photographed page, from its four corners.

    Listed clockwise, the first corner becomes the top left. In any other order, the page keeps
    the way up that it has in the picture.

    \b
    Example:
      megimg rectify photo.jpg -o page.png --corners '80,40 610,65 590,820 30,790'
    """
    if aspect and options["size"]:
        raise click.UsageError("give --size or --aspect, not both")
    return megimg.Pipeline().rectify(corners, aspect=aspect, **_warp(**options))


@click.command()
@click.option(
    "--map",
    "map_xy",
    type=load_map,
    required=True,
    metavar="FILE",
    help="A .npy array of shape (height, width, 2), which is also the result's size.",
)
@_sampling_options("replicate")
@file_options
def remap(*, map_xy: Array, **options: Any) -> megimg.Pipeline:
    """Move pixels by a map, as to undo lens distortion.

    Output pixel (x, y) shows the input at map[y, x], which is a position in pixels, x first.

    \b
    Example, after numpy.save("lens.npy", numpy.dstack([map_x, map_y])):
      megimg remap frames/*.png -o straight/ --map lens.npy
    """
    return megimg.Pipeline().remap(map_xy, **_sampling(**options))


@click.command()
@click.option(
    "--degrees",
    type=float,
    required=True,
    metavar="ANGLE",
    help="Counter-clockwise; below 0, clockwise.",
)
@click.option("--no-expand", is_flag=True, help="Keep the size, and lose the corners.")
@_sampling_options("constant")
@file_options
def rotate(*, degrees: float, no_expand: bool, **options: Any) -> megimg.Pipeline:
    """Turn pictures about their centre.

    The result grows to hold the whole picture. Quarter turns only move pixels.

    \b
    Examples:
      megimg rotate scan.png -o upright.png --degrees -90
      megimg rotate photo.jpg -o level.jpg --degrees 2.5 --no-expand --border reflect
    """
    return megimg.Pipeline().rotate(degrees, expand=not no_expand, **_sampling(**options))
