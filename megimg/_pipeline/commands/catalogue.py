"""Every command that is a step, by name."""

from .blur import blur
from .colour import convert, cvt_color
from .definition import Command, named
from .expand import repeat, tile
from .move import crop, flip, pad
from .pool import adaptive_pool, pool
from .resize import resize
from .warp import rectify, remap, rotate, warp_affine, warp_perspective

COMMANDS = {
    command.name: command
    for command in (
        *(resize, warp_affine, warp_perspective, rectify, remap, rotate, flip, crop, pad),
        *(cvt_color, blur, pool, adaptive_pool, tile, repeat, convert),
    )
}


def command_named(text: str) -> Command:
    return COMMANDS[named(text, COMMANDS, "a step")]
