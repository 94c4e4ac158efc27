# Written by tools/generate.py. Do not edit.
"""The operators' commands, which are a recipe's steps too."""

from .._recipes.definition import Command, Option
from .._recipes.geometry_values import AFFINE, CORNERS, MAP, PERSPECTIVE
from .._recipes.values import (
    ANGLE,
    ASPECT,
    BOX,
    CODE,
    COUNTS,
    FACTOR,
    FILL,
    LENGTH,
    NUMBER,
    PADDING,
    PAIR,
    PER_CHANNEL,
    PIXEL_PAIR,
    SIZE,
    choice,
)

COMMANDS = (
    Command(
        "resize",
        "resize",
        "Change the size of pictures.\n\nThey come out upright, with their colour profile. Sizes are WIDTHxHEIGHT, in pixels.\n\n\x08\n  megimg resize photo.jpg -o small.jpg --width 640\n  megimg resize photos/*.jpg -o thumbs/ --fit 400x400 --format webp",
        (
            Option("width", LENGTH, "This wide; alone, it keeps the aspect ratio.", "width", None),
            Option(
                "height", LENGTH, "This high; alone, it keeps the aspect ratio.", "height", None
            ),
            Option("size", SIZE, "Exactly this size, stretching if need be.", "shape", None),
            Option("scale", FACTOR, "A factor for the sides. Such as 0.5 or 50%.", "scale", None),
            Option("fit", SIZE, "Inside this size, keeping the aspect ratio.", "fit", None),
            Option("cover", SIZE, "Exactly this size, cropping about the centre.", "cover", None),
            Option("pad", SIZE, "Exactly this size, padding with --background.", "pad", None),
            Option("enlarge", None, "Let --fit enlarge small pictures.", "enlarge", False),
            Option(
                "interpolation",
                choice(
                    (
                        "nearest",
                        "nearest_exact",
                        "linear",
                        "cubic",
                        "catmull_rom",
                        "area",
                        "lanczos3",
                        "lanczos4",
                    )
                ),
                "The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, area, lanczos3, lanczos4.  [default: lanczos3]",
                "interpolation",
                "lanczos3",
            ),
            Option(
                "no-antialias", None, "Do not widen the filter when shrinking.", "antialias", True
            ),
            Option(
                "linear-light",
                None,
                "Blend the light that sRGB values stand for, which keeps fine detail from darkening.",
                "linear_light",
                False,
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
        ),
        {"box": None, "align_corners": False, "premultiply": "auto"},
    ),
    Command(
        "warp-affine",
        "warp_affine",
        "Move, turn, scale and shear pictures by a 2x3 matrix.\n\nThe matrix maps the output to the input: with 'a b c; d e f', output pixel (x, y) shows the\ninput at (ax + by + c, dx + ey + f). With --direction src_to_dst it says where the input goes.\nThese move a picture 20 pixels left and 20 pixels right:\n\n\x08\n  megimg warp-affine in.png -o left.png --matrix '1 0 20; 0 1 0'\n  megimg warp-affine in.png -o right.png --matrix '1 0 20; 0 1 0' --direction src_to_dst",
        (
            Option(
                "matrix",
                AFFINE,
                "The transform. Numbers, row by row, or a text or .npy file that holds them.",
                "matrix",
                required=True,
            ),
            Option("size", SIZE, "The result's size: by default the input's.", "shape", None),
            Option(
                "direction",
                choice(("dst_to_src", "src_to_dst")),
                "Which way the matrix maps. OpenCV's builders give src_to_dst. One of dst_to_src, src_to_dst.  [default: dst_to_src]",
                "direction",
                "dst_to_src",
            ),
            Option(
                "no-antialias", None, "Do not widen the filter when shrinking.", "antialias", True
            ),
            Option(
                "interpolation",
                choice(
                    (
                        "nearest",
                        "nearest_exact",
                        "linear",
                        "cubic",
                        "catmull_rom",
                        "lanczos3",
                        "lanczos4",
                    )
                ),
                "The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3, lanczos4.  [default: linear]",
                "interpolation",
                "linear",
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
            Option(
                "border",
                choice(("replicate", "reflect", "reflect_101", "wrap", "constant")),
                "What lies outside the picture: by default replicate, or constant if a value is given. One of replicate, reflect, reflect_101, wrap, constant.",
                "border",
                None,
            ),
            Option(
                "border-value",
                FILL,
                "A constant border. By default it is --background, or else white; it is clear in a picture with alpha, no-data in a file that has such a value, and 0 in a .npy. A colour, transparent, a number, or a number for each channel.",
                "border_value",
                None,
            ),
        ),
        {"image_index": None, "premultiply": "auto"},
    ),
    Command(
        "warp-perspective",
        "warp_perspective",
        "Change the perspective of pictures by a 3x3 matrix.\n\nThe matrix maps the output to the input: it takes (x, y, 1) to (U, V, W), and output pixel\n(x, y) shows the input at (U/W, V/W). With --direction src_to_dst it says where the input goes.\nThese move a picture 20 pixels left, and apply a homography from OpenCV:\n\n\x08\n  megimg warp-perspective in.png -o left.png --matrix '1 0 20; 0 1 0; 0 0 1'\n  megimg warp-perspective in.png -o aligned.png --matrix h.txt --direction src_to_dst",
        (
            Option(
                "matrix",
                PERSPECTIVE,
                "The transform. Numbers, row by row, or a text or .npy file that holds them.",
                "matrix",
                required=True,
            ),
            Option("size", SIZE, "The result's size: by default the input's.", "shape", None),
            Option(
                "direction",
                choice(("dst_to_src", "src_to_dst")),
                "Which way the matrix maps. OpenCV's builders give src_to_dst. One of dst_to_src, src_to_dst.  [default: dst_to_src]",
                "direction",
                "dst_to_src",
            ),
            Option(
                "no-antialias", None, "Do not widen the filter when shrinking.", "antialias", True
            ),
            Option(
                "interpolation",
                choice(
                    (
                        "nearest",
                        "nearest_exact",
                        "linear",
                        "cubic",
                        "catmull_rom",
                        "lanczos3",
                        "lanczos4",
                    )
                ),
                "The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3, lanczos4.  [default: linear]",
                "interpolation",
                "linear",
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
            Option(
                "border",
                choice(("replicate", "reflect", "reflect_101", "wrap", "constant")),
                "What lies outside the picture: by default replicate, or constant if a value is given. One of replicate, reflect, reflect_101, wrap, constant.",
                "border",
                None,
            ),
            Option(
                "border-value",
                FILL,
                "A constant border. By default it is --background, or else white; it is clear in a picture with alpha, no-data in a file that has such a value, and 0 in a .npy. A colour, transparent, a number, or a number for each channel.",
                "border_value",
                None,
            ),
        ),
        {"image_index": None, "premultiply": "auto"},
    ),
    Command(
        "rectify",
        "rectify",
        "Flatten a photographed page, from its four corners.\n\nListed clockwise, the first corner becomes the top left. In any other order, the page keeps\nthe way up that it has in the picture.\n\n\x08\n  megimg rectify photo.jpg -o page.png --corners '80,40 610,65 590,820 30,790'",
        (
            Option(
                "corners",
                CORNERS,
                "The page's corners, in pixels. Numbers, row by row, or a text or .npy file that holds them.",
                "corners_xy",
                required=True,
            ),
            Option(
                "size",
                SIZE,
                "The result's size: by default the least that shrinks none of the page's sides.",
                "shape",
                None,
            ),
            Option(
                "aspect",
                ASPECT,
                "The page's width over its height, in place of a size. By default it is estimated from the perspective. Such as 210:297.",
                "aspect",
                None,
            ),
            Option(
                "no-antialias", None, "Do not widen the filter when shrinking.", "antialias", True
            ),
            Option(
                "interpolation",
                choice(
                    (
                        "nearest",
                        "nearest_exact",
                        "linear",
                        "cubic",
                        "catmull_rom",
                        "lanczos3",
                        "lanczos4",
                    )
                ),
                "The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3, lanczos4.  [default: linear]",
                "interpolation",
                "linear",
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
            Option(
                "border",
                choice(("replicate", "reflect", "reflect_101", "wrap", "constant")),
                "What lies outside the picture: by default replicate, or constant if a value is given. One of replicate, reflect, reflect_101, wrap, constant.",
                "border",
                None,
            ),
            Option(
                "border-value",
                FILL,
                "A constant border. By default it is --background, or else white; it is clear in a picture with alpha, no-data in a file that has such a value, and 0 in a .npy. A colour, transparent, a number, or a number for each channel.",
                "border_value",
                None,
            ),
        ),
        {"premultiply": "auto"},
    ),
    Command(
        "remap",
        "remap",
        'Move pixels by a map, as to undo lens distortion.\n\nOutput pixel (x, y) shows the input at map[y, x]. After\nnumpy.save("lens.npy", numpy.dstack([map_x, map_y])):\n\n\x08\n  megimg remap frames/*.png -o straight/ --map lens.npy',
        (
            Option(
                "map",
                MAP,
                "Source positions in pixels, x first. It has the result's size. A .npy array of shape (height, width, 2).",
                "map_xy",
                required=True,
            ),
            Option(
                "interpolation",
                choice(
                    (
                        "nearest",
                        "nearest_exact",
                        "linear",
                        "cubic",
                        "catmull_rom",
                        "lanczos3",
                        "lanczos4",
                    )
                ),
                "The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3, lanczos4.  [default: linear]",
                "interpolation",
                "linear",
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
            Option(
                "border",
                choice(("replicate", "reflect", "reflect_101", "wrap", "constant")),
                "What lies outside the picture: by default replicate, or constant if a value is given. One of replicate, reflect, reflect_101, wrap, constant.",
                "border",
                None,
            ),
            Option(
                "border-value",
                FILL,
                "A constant border. By default it is --background, or else white; it is clear in a picture with alpha, no-data in a file that has such a value, and 0 in a .npy. A colour, transparent, a number, or a number for each channel.",
                "border_value",
                None,
            ),
        ),
        {"premultiply": "auto"},
    ),
    Command(
        "rotate",
        "rotate",
        "Turn pictures about their centre.\n\nThe result grows to hold the whole picture. Quarter turns only move pixels.\n\n\x08\n  megimg rotate scan.png -o upright.png --degrees -90\n  megimg rotate photo.jpg -o level.jpg --degrees 2.5 --no-expand --border reflect",
        (
            Option(
                "degrees", ANGLE, "Counter-clockwise; below 0, clockwise.", "degrees", required=True
            ),
            Option("no-expand", None, "Keep the size, and lose the corners.", "expand", True),
            Option(
                "interpolation",
                choice(
                    (
                        "nearest",
                        "nearest_exact",
                        "linear",
                        "cubic",
                        "catmull_rom",
                        "lanczos3",
                        "lanczos4",
                    )
                ),
                "The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3, lanczos4.  [default: linear]",
                "interpolation",
                "linear",
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
            Option(
                "border",
                choice(("replicate", "reflect", "reflect_101", "wrap", "constant")),
                "What lies outside the picture: by default constant. One of replicate, reflect, reflect_101, wrap, constant.",
                "border",
                None,
            ),
            Option(
                "border-value",
                FILL,
                "A constant border. By default it is --background, or else white; it is clear in a picture with alpha, no-data in a file that has such a value, and 0 in a .npy. A colour, transparent, a number, or a number for each channel.",
                "border_value",
                None,
            ),
        ),
        {"premultiply": "auto"},
    ),
    Command(
        "flip",
        "flip",
        "Mirror pictures.\n\n\x08\n  megimg flip selfie.jpg -o mirrored.jpg --horizontal",
        (
            Option("horizontal", None, "Exchange left and right.", "horizontal", False),
            Option("vertical", None, "Exchange top and bottom.", "vertical", False),
        ),
        {},
    ),
    Command(
        "crop",
        "crop",
        "Cut a rectangle out of pictures. This one is 640 wide and 480 high:\n\n\x08\n  megimg crop photo.jpg -o detail.jpg --box 100,50,740,530",
        (
            Option(
                "box",
                BOX,
                "The left, top, right and bottom edges, which must lie inside the picture.",
                "box",
                required=True,
            ),
        ),
        {},
    ),
    Command(
        "pad",
        "pad",
        "Add margins to pictures.\n\nTo pad to a given size, see resize --pad.\n\n\x08\n  megimg pad photo.jpg -o framed.jpg --padding 20 --background black\n  megimg pad tile.png -o wide.png --padding 64,0 --border reflect",
        (
            Option(
                "padding",
                PADDING,
                "The margins, in pixels. N all round, X,Y (X at left and right), or LEFT,TOP,RIGHT,BOTTOM.",
                "padding",
                required=True,
            ),
            Option(
                "border",
                choice(("replicate", "reflect", "reflect_101", "wrap", "constant")),
                "What lies outside the picture: by default constant. One of replicate, reflect, reflect_101, wrap, constant.",
                "border",
                None,
            ),
            Option(
                "border-value",
                FILL,
                "A constant border. By default it is --background, or else white; it is clear in a picture with alpha, no-data in a file that has such a value, and 0 in a .npy. A colour, transparent, a number, or a number for each channel.",
                "border_value",
                None,
            ),
        ),
        {},
    ),
    Command(
        "cvt-color",
        "cvt_color",
        "Convert colours, or decode raw camera frames.\n\nPicture files hold RGB. Codes lead from RGB or BGR to GRAY, YUV, XYZ, HSV, HLS or Lab and back,\nand add, drop or reorder channels. YUV2RGB_NV12, _NV21, _YU12 and _YV12 decode full-range\n4:2:0 frames; for video range, put BT601_ or BT709_ in front.\n\n\x08\n  megimg cvt-color photo.jpg -o grey.jpg --code RGB2GRAY\n  megimg cvt-color shot.nv21 -o shot.png --code YUV2RGB_NV21 --frame-size 1920x1080",
        (
            Option(
                "code",
                CODE,
                "The conversion, in any letter case, such as RGB2GRAY, BGR2RGB or BT601_YUV2RGB_NV21.",
                "code",
                required=True,
            ),
            Option(
                "frame-size",
                SIZE,
                "Each input is one raw 8-bit frame, of a picture of this size.",
                "frame_size",
                None,
            ),
        ),
        {},
    ),
    Command(
        "blur",
        "gaussian_blur",
        "Soften pictures with a Gaussian blur.\n\nGive --sigma, --ksize or both.\n\n\x08\n  megimg blur scan.png -o soft.png --sigma 2.5\n  megimg blur photo.jpg -o streaked.jpg --sigma 20,0",
        (
            Option(
                "sigma",
                PAIR,
                "The standard deviation, in pixels. One number, or X,Y.",
                "sigma",
                None,
            ),
            Option(
                "ksize",
                PIXEL_PAIR,
                "The odd length of the window: by default about 8 sigma. One number, or two as X,Y or WxH.",
                "ksize",
                None,
            ),
            Option(
                "linear-light",
                None,
                "Blend the light that sRGB values stand for, which keeps fine detail from darkening.",
                "linear_light",
                False,
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
            Option(
                "border",
                choice(("replicate", "reflect", "reflect_101", "wrap", "constant")),
                "What lies outside the picture: by default reflect_101, or constant if a value is given. One of replicate, reflect, reflect_101, wrap, constant.",
                "border",
                None,
            ),
            Option(
                "border-value",
                FILL,
                "A constant border. By default it is --background, or else white; it is clear in a picture with alpha, no-data in a file that has such a value, and 0 in a .npy. A colour, transparent, a number, or a number for each channel.",
                "border_value",
                None,
            ),
        ),
        {"premultiply": "auto"},
    ),
    Command(
        "box-blur",
        "box_blur",
        "Replace each pixel by the mean of a window around it.\n\n\x08\n  megimg box-blur scan.png -o soft.png --ksize 5",
        (
            Option(
                "ksize",
                PIXEL_PAIR,
                "The window, in pixels. One number, or two as X,Y or WxH.",
                "ksize",
                required=True,
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
            Option(
                "border",
                choice(("replicate", "reflect", "reflect_101", "wrap", "constant")),
                "What lies outside the picture: by default reflect_101, or constant if a value is given. One of replicate, reflect, reflect_101, wrap, constant.",
                "border",
                None,
            ),
            Option(
                "border-value",
                FILL,
                "A constant border. By default it is --background, or else white; it is clear in a picture with alpha, no-data in a file that has such a value, and 0 in a .npy. A colour, transparent, a number, or a number for each channel.",
                "border_value",
                None,
            ),
        ),
        {},
    ),
    Command(
        "pool",
        "pool",
        "Take the maximum, minimum, mean or sum of each window.\n\n\x08\n  megimg pool frame.png -o binned.png --window 2 --mode average\n  megimg pool layer.npy -o pooled.npy --window 3 --stride 2 --padding 1 --layout NCHW",
        (
            Option(
                "window",
                PIXEL_PAIR,
                "The window, in pixels. One number, or two as X,Y or WxH.",
                "window",
                required=True,
            ),
            Option(
                "mode",
                choice(("max", "average", "average_exclude_padding", "min", "sum")),
                "What is taken of each window. One of max, average, average_exclude_padding, min, sum.  [default: max]",
                "mode",
                "max",
            ),
            Option(
                "stride",
                PIXEL_PAIR,
                "From one window to the next: by default its size. One number, or two as X,Y or WxH.",
                "stride",
                None,
            ),
            Option(
                "padding",
                PIXEL_PAIR,
                "Added on both sides. Only the mode average counts it, as zeros. One number, or two as X,Y or WxH.  [default: 0]",
                "padding",
                0,
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
        ),
        {},
    ),
    Command(
        "adaptive-pool",
        "adaptive_pool",
        "Pool to a given size.\n\n\x08\n  megimg adaptive-pool mask.png -o small.png --size 64x48 --mode max --windows proportional",
        (
            Option("size", SIZE, "The result's size.", "shape", required=True),
            Option(
                "mode",
                choice(("max", "average", "average_exclude_padding", "min", "sum")),
                "What is taken of each window. One of max, average, average_exclude_padding, min, sum.  [default: average]",
                "mode",
                "average",
            ),
            Option(
                "windows",
                choice(("uniform", "proportional")),
                "Uniform windows are MegEngine's, all of one size, and proportional ones PyTorch's. One of uniform, proportional.  [default: uniform]",
                "windows",
                "uniform",
            ),
            Option(
                "nodata",
                NUMBER,
                "The value that marks missing samples, which are left out: by default a file's own.",
                "nodata",
                None,
            ),
        ),
        {},
    ),
    Command(
        "tile",
        "tile",
        "Lay copies of a picture side by side. This makes four across and three down:\n\n\x08\n  megimg tile pattern.png -o wallpaper.png --times 4x3",
        (
            Option(
                "times",
                COUNTS,
                "How many copies. One number, or ACROSSxDOWN.",
                "times",
                required=True,
            ),
        ),
        {},
    ),
    Command(
        "repeat",
        "repeat",
        "Enlarge pictures by repeating each pixel.\n\n\x08\n  megimg repeat sprite.png -o large.png --times 8",
        (
            Option(
                "times",
                COUNTS,
                "How many copies. One number, or ACROSSxDOWN.",
                "times",
                required=True,
            ),
        ),
        {},
    ),
    Command(
        "normalize",
        "normalize",
        "Scale and centre values, as a model's input.\n\nThe result is (value / full scale - mean) / std as float32, which .npy and TIFF files can hold.\nThe full scale of 8-bit samples is 255.\n\n\x08\n  megimg normalize photo.jpg -o input.npy --mean 0.5 --std 0.25 --layout CHW",
        (
            Option(
                "mean",
                PER_CHANNEL,
                "To subtract, as a fraction of the full scale. One number, or one for each channel.",
                "mean",
                required=True,
            ),
            Option(
                "std",
                PER_CHANNEL,
                "To divide by, as a fraction of the full scale. One number, or one for each channel.",
                "std",
                required=True,
            ),
        ),
        {},
    ),
)
