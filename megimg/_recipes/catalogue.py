"""Every command that is a step. A module is imported when one of its commands is asked for."""

from importlib import import_module

from .definition import Command, named

_HOMES = {
    "resize": ["resize"],
    "warp": ["warp-affine", "warp-perspective", "rectify", "remap", "rotate"],
    "move": ["flip", "crop", "pad"],
    "colour": ["cvt-color", "convert"],
    "blur": ["blur"],
    "pool": ["pool", "adaptive-pool"],
    "expand": ["tile", "repeat"],
    "normalize": ["normalize"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

COMMAND_NAMES = tuple(_HOME_OF)


def command_named(text: str) -> Command:
    name = named(text, COMMAND_NAMES, "a step")
    module = import_module(f".{_HOME_OF[name]}", __package__)
    command: Command = getattr(module, name.replace("-", "_"))
    return command
