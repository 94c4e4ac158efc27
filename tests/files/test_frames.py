"""Animations and pages."""

import io

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence

from megimg import ImageFileError, ImageFileWarning, Metadata, info, read

ANIMATED = ["gif", "png", "webp", "avif"]
DELAYS = (40, 250, 70, 1000)


def moving_square(channels):
    """Four grey frames, of which the middle two are equal."""
    frames = np.zeros((4, 16, 32, 4), np.uint8)
    for frame, left in zip(frames, (0, 8, 8, 24), strict=True):
        frame[8:, left : left + 8] = 200, 200, 200, 255
    return frames[..., :channels]


@pytest.mark.parametrize(("channels", "loop"), [(3, 0), (4, 1), (4, 3)])
@pytest.mark.parametrize("format", ANIMATED)
def test_every_frame_delay_and_the_loop_are_kept(format, channels, loop, written):
    frames, timing = moving_square(channels), Metadata(delays=DELAYS, loop=loop)
    data = written(frames, format, layout="NHWC", metadata=timing, quality=100)
    assert (info(data).frames, info(data).metadata) == (4, timing)

    black = {"mode": "RGB", "background": "black"}
    stack, metadata = read(data, frame=None, with_metadata=True, **black)
    assert metadata == timing
    assert_allclose(stack, frames[..., :3], atol=3)
    assert_array_equal(read(data, frame=-1, **black), stack[3])

    theirs = ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    for seen, frame, delay in zip(theirs, frames, DELAYS, strict=True):
        pixels = np.asarray(seen.convert("RGBA"))
        assert_allclose(pixels[..., 3 if channels == 4 else 0], frame[..., -1], atol=3)
        assert seen.info["duration"] == delay


def test_a_gif_counts_repeats_and_not_plays(encoded):
    first, second = (Image.new("L", (4, 4), level) for level in (0, 99))
    data = encoded(first, "GIF", save_all=True, append_images=[second], loop=2)
    assert info(data).metadata.loop == 3


def test_gif_is_exact_up_to_256_colours_and_says_when_not(noise, written):
    assert_array_equal(read(written(noise(16, 16, 3), "gif")), noise(16, 16, 3))
    with pytest.warns(ImageFileWarning, match="256 colours"):
        written(noise(20, 20, 3), "gif")


def test_apng_blends_and_passes_over_its_stand_in(encoded):
    colours = (9, 9, 9, 255), (200, 0, 0, 255), (0, 100, 0, 51)
    stand_in, *frames = (Image.new("RGBA", (2, 2), colour) for colour in colours)
    data = encoded(
        stand_in, "PNG", save_all=True, append_images=frames, default_image=True, blend=1
    )
    assert read(data, frame=None)[:, 0, 0].tolist() == [[200, 0, 0, 255], [160, 20, 0, 255]]


@pytest.mark.parametrize("format", ["png", "tiff"])
def test_a_16_bit_stack_in_any_layout(format, rng, written):
    stack = rng.integers(0, 65536, (3, 5, 6, 3), np.uint16)
    data = written(stack.transpose(0, 3, 1, 2), format, layout="NCHW")
    assert_array_equal(read(data, frame=None), stack, strict=True)


def test_the_first_stands_in_where_all_do_not_fit(noise, tiff, written):
    pages = tiff(noise(5, 6), noise(2, 3))
    assert_array_equal(read(pages, frame=1), noise(2, 3))
    with pytest.warns(ImageFileWarning, match="first of its 2 frames.*differ"):
        assert read(pages, frame=None).shape == (1, 5, 6, 1)
    with pytest.warns(ImageFileWarning, match="first of its 4 frames.*BMP"):
        assert_array_equal(
            read(written(moving_square(3), "bmp", layout="NHWC")), moving_square(3)[0]
        )


def test_max_pixels_counts_the_frames_that_are_held(written):
    data = written(moving_square(3), "gif", layout="NHWC")
    assert read(data, max_pixels=512).shape == (16, 32, 3)
    with pytest.raises(ImageFileError, match=r"in 4 frames.*max_pixels=2047"):
        read(data, frame=None, max_pixels=2047)


def test_frames_and_delays_that_do_not_exist(written):
    with pytest.raises(ImageFileError, match="no frame 4"):
        read(written(moving_square(3), "gif", layout="NHWC"), frame=4)
    with pytest.raises(ValueError, match=r"metadata\.delays"):
        written(moving_square(3), "gif", layout="NHWC", metadata=Metadata(delays=(1, 2)))


@pytest.mark.parametrize("format", [*ANIMATED, "tiff"])
def test_a_cut_file_never_loses_frames_silently(format, noise, written):
    data = written(noise(3, 16, 16, 1), format, layout="NHWC")
    # Some programs leave out a GIF's last byte, so one that ends with a whole frame is read.
    ends = [
        n for n in range(1, len(data)) if format == "gif" and data.startswith(b"\0!\xf9", n - 1)
    ]
    for length in range(1, len(data) - 20, 23):
        if length not in ends[1:]:
            with pytest.raises(ImageFileError):
                read(data[:length], frame=None)
    for count, length in enumerate(ends[1:], 1):
        with pytest.warns(UserWarning, match="may have been cut short"):
            assert len(read(data[:length], frame=None)) == count


@pytest.mark.parametrize("byteorder", "<>")
def test_an_imagej_stack_with_one_page_of_tags_is_read_whole(byteorder, rng):
    stack = rng.integers(0, 2**16, (5, 20, 30), np.uint16)
    stream = io.BytesIO()
    tifffile.imwrite(stream, stack, imagej=True, truncate=True, byteorder=byteorder)
    data = stream.getvalue()
    assert_array_equal(read(data, frame=None), stack[..., None], strict=True)
    with pytest.raises(ImageFileError, match="cut short"):
        read(data[:-100], frame=None)


@pytest.mark.parametrize("shape", [(8, 20, 30), (2, 5, 20, 30), (5, 20, 30, 3)])
def test_so_are_tifffiles_truncated_stacks(shape, rng):
    stack, stream = rng.integers(0, 2**16, shape, np.uint16), io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        for _ in range(2):
            writer.write(stack, truncate=True)
    pages = stack.reshape(-1, 20, 30, 3 if shape[-1] == 3 else 1)
    assert_array_equal(read(stream.getvalue(), frame=None), np.concatenate([pages, pages]))
    with pytest.raises(ImageFileError, match="cut short"):
        read(stream.getvalue()[:-100], frame=None)


def test_and_metamorphs(rng):
    stack, stream = rng.integers(0, 2**16, (3, 20, 30), np.uint16), io.BytesIO()
    # The second tag claims a fraction for each plane, and is followed by two more for each.
    tags = [(33628, "I", 2, (0, 0), True), (33629, "2I", 3, (1, 1) * 3, True)]
    tifffile.imwrite(stream, stack[0], extratags=tags, metadata=None)
    assert_array_equal(read(stream.getvalue() + stack[1:].tobytes(), frame=None), stack[..., None])


def test_a_page_that_kept_its_imagej_stacks_description_is_one_page(noise, encoded):
    data = encoded(noise(20, 30), "TIFF", description="ImageJ=1.54\nimages=5\nslices=5\n")
    assert info(data).frames == 1


@pytest.mark.parametrize("count", [2, 4, 6])
def test_a_stack_without_a_channel_axis_becomes_pages(rng, written, count):
    stack = rng.integers(0, 4096, (count, 5, 3), np.uint16)
    assert_array_equal(read(written(stack, "tiff", layout="NHW"), frame=None)[..., 0], stack)
