"""What the options that OpenCV lacks cost: a call's time with one, over its time without."""

import time
from functools import partial

import numpy as np

import megimg

ROUNDS = 9
PAGE = [[300, 60], [1700, 120], [1850, 1020], [100, 980]]


def cases():
    rgba = np.random.default_rng(0).integers(0, 256, (1080, 1920, 4), np.uint8)
    rgb = rgba[..., :3].copy()
    turned = megimg.matrices.affine(degrees=12, scale=0.5, translate_xy=(-80, 40))
    calls = {
        "resize to 1280×720, linear": partial(megimg.resize, shape=(720, 1280)),
        "resize to 640×360, antialiased Lanczos3": partial(
            megimg.resize, shape=(360, 640), interpolation="lanczos3", antialias=True
        ),
        "blur, σ = 2": partial(megimg.gaussian_blur, sigma=2),
        "rotate by 12°": partial(megimg.rotate, degrees=12, expand=False),
    }
    for name, call in calls.items():
        yield "premultiply", name, partial(call, rgba)
    for name, call in list(calls.items())[:3]:
        yield "linear_light", name, partial(call, rgb)
    floats = partial(megimg.resize, rgb / np.float32(255), (720, 1280))
    yield "linear_light", "resize to 1280×720, linear, float32", floats
    for method in "linear", "lanczos3":
        turn = partial(megimg.warp_affine, rgb, turned, (400, 800), interpolation=method)
        yield "antialias", f"turn and halve to 800×400, {method}", turn
    yield "antialias", "rectify to 800×500", partial(megimg.rectify, rgb, PAGE, (500, 800))


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main():
    megimg.set_num_threads(1)
    print("| Option | Call | ms | Times as long |\n|---|---|---|---|")
    for option, name, call in cases():
        pair = partial(call, **{option: True}), call
        with_it, without = np.min([[*map(seconds, pair)] for _ in range(ROUNDS)], axis=0)
        print(f"| `{option}` | {name} | {1000 * with_it:.1f} | {with_it / without:.1f} |")


if __name__ == "__main__":
    main()
