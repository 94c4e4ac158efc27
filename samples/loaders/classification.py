"""Batches for a classifier: ``python samples/loaders/classification.py FOLDER``.

FOLDER has a folder of JPEG files for each class, as ImageNet does.
"""

import argparse
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from megimg import Pipeline

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TRAIN = (
    Pipeline()
    .random_resized_crop(224)
    .random_flip()
    .color_jitter(0.4, 0.4, 0.4, 0.1)
    .normalize(MEAN, STD)
    .random_erase(0.25)
)


def load(files):
    """`Pipeline.load` takes each file straight to its place in the batch."""
    paths, labels = zip(*files, strict=True)
    return torch.from_numpy(TRAIN.load(paths)), torch.tensor(labels)


def loader(folder, batch_size=8, workers=2):
    classes = sorted(path for path in folder.iterdir() if path.is_dir())
    files = [
        (path, label)
        for label, one in enumerate(classes)
        for path in sorted(one.iterdir())
        if path.suffix.lower() in (".jpg", ".jpeg")
    ]
    return DataLoader(files, batch_size, shuffle=True, num_workers=workers, collate_fn=load)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    torch.manual_seed(0)  # which the random steps obey, in every worker
    for images, labels in loader(parser.parse_args().folder):
        print(tuple(images.shape), labels.tolist())
