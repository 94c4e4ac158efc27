"""Every operator and step, and the module that declares it. Commands are listed in this order."""

from importlib import import_module

from .declaration import Step

MODULES = {
    "resize": "resize",
    "fit": "resize",
    "cover": "resize",
    "letterbox": "resize",
    "warp_affine": "warp",
    "warp_perspective": "warp",
    "rectify": "rectify",
    "remap": "warp",
    "rotate": "rotate",
    "deskew": "deskew",
    "flip": "move",
    "crop": "move",
    "center_crop": "move",
    "trim": "content",
    "pad": "move",
    "cvt_color": "colour",
    "gaussian_blur": "blur",
    "box_blur": "box_blur",
    "median_blur": "ranks",
    "sharpen": "correlate",
    "correlate": "correlate",
    **dict.fromkeys(["erode", "dilate", "opening", "closing"], "ranks"),
    **dict.fromkeys(["adjust", "autocontrast"], "tone"),
    "equalize": "equalize",
    "threshold": "threshold",
    **dict.fromkeys(["invert", "posterize", "solarize", "lut", "convert_dtype"], "tone"),
    **dict.fromkeys(["composite", "blend"], "mixing"),
    "pool": "pool",
    "adaptive_pool": "pool",
    "tile": "expand",
    "repeat": "expand",
    "normalize": "normalize",
    "convert_layout": "layout",
    **dict.fromkeys(["random_resized_crop", "random_crop", "random_scale"], "random_geometry"),
    **dict.fromkeys(["random_flip", "random_quarter_turn", "random_affine"], "random_geometry"),
    **dict.fromkeys(["random_perspective", "random_elastic"], "random_geometry"),
    **dict.fromkeys(["color_jitter", "random_grayscale", "random_blur"], "random_tone"),
    **dict.fromkeys(["random_noise", "random_erase", "lighting"], "random_tone"),
    **dict.fromkeys(["rand_augment", "trivial_augment", "equalize_channels"], "policies"),
    "elastic": "elastic",
    **dict.fromkeys(["noise", "tint"], "noise"),
    **dict.fromkeys(["erase", "clip"], "painting"),
}


def declared(name: str) -> type[Step]:
    """The class of this name. Its module is imported only now, so a program loads what it uses."""
    if name not in Step.classes:
        import_module(f".{MODULES[name]}", __package__)
    return Step.classes[name]
