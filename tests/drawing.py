"""Random pipelines, for tests/augment."""

import numpy as np

from megimg import Pipeline

P = Pipeline()

GEOMETRY = {
    "random_resized_crop": P.random_resized_crop((24, 28)),
    "random_crop": P.random_crop((30, 60)),
    "random_scale": P.random_scale((0.5, 2)),
    "random_flip": P.random_flip(0.5, 0.5),
    "random_quarter_turn": P.random_quarter_turn(),
    "random_affine": P.random_affine(degrees=30, translate=0.1, scale=(0.7, 1.3), shear=10),
    "random_perspective": P.random_perspective(0.4),
    "random_elastic": P.random_elastic(30, 4),
}
TONE = {
    "color_jitter": P.color_jitter(0.4, 0.4, 0.4, 0.1),
    "random_grayscale": P.random_grayscale(0.7),
    "random_blur": P.random_blur((0.1, 2)),
    "random_noise": P.random_noise((0.01, 0.1)),
    "random_erase": P.random_erase(0.8),
    "lighting": P.lighting(0.5),
}
MIXED = {
    "rand_augment": P.rand_augment(4, 15),
    "trivial_augment": P.trivial_augment(),
    "maybe": P.maybe(0.5, P.rotate(10, expand=False).invert()),
    "one_of": P.one_of(P.flip(horizontal=True), P.random_blur(1), P, weights=(2, 1, 1)),
    "merged": P.fit((64, 64)).random_affine(degrees=40).random_crop(36).random_perspective(0.3),
    "recipe": P.random_resized_crop(16).random_flip().color_jitter(0.4, 0.4, 0.4).normalize(0.5, 2),
}
RANDOM = GEOMETRY | TONE | MIXED


def coordinates(size):
    """x, y and 1, which a constant border dilutes."""
    return np.dstack([*np.indices(size)[::-1], np.ones(size)]).astype(np.float32)


def names_of(pipeline):
    return [step.name for step in pipeline._steps]


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a.astype(float) - b) ** 2), 1e-9))
