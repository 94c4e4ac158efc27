"""Mosaics for a detector: ``python samples/loaders/detection.py IMAGES ANNOTATIONS``.

IMAGES is a folder, and ANNOTATIONS a JSON file in COCO's form.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

import megimg
from megimg import Pipeline

SIDE = 640
TILE = Pipeline().fit(SIDE, antialias=True)
TRAIN = (
    Pipeline()
    .random_affine(degrees=5, translate=0.1, scale=(0.5, 1.5), shape=SIDE, border_value=114)
    .random_flip()
    .color_jitter(brightness=0.4, saturation=0.7, hue=0.015)
    .normalize(0, 1)
    .convert_layout("CHW")
)


class Mosaics(Dataset):
    """An image, its boxes as left, top, width and height, and their categories."""

    def __init__(self, folder, annotations):
        coco = json.loads(annotations.read_text(encoding="utf-8"))
        files = {image["id"]: (folder / image["file_name"], []) for image in coco["images"]}
        for one in coco["annotations"]:
            if not one.get("iscrowd"):
                files[one["image_id"]][1].append(one)
        self.files = list(files.values())

    def __len__(self):
        return len(self.files)

    def tile(self, index):
        path, objects = self.files[index]
        image = megimg.read(path, mode="RGB", orient=False)  # COCO marks the pixels as stored.
        boxes = np.array([one["bbox"] for one in objects], np.float32)
        tile = TILE.apply(image, boxes=boxes, box_format="coco")
        return tile, np.array([one["category_id"] for one in objects], np.int64)[tile.kept]

    def __getitem__(self, index):
        others = torch.randint(len(self), (3,)).tolist()
        tiles, labels = zip(*map(self.tile, [index, *others]), strict=True)
        four = megimg.mosaic(tiles, 2 * SIDE)
        sample = TRAIN.apply(four.image, boxes=four.boxes, box_format="coco", min_visible=0.1)
        labels = np.concatenate(labels)[four.kept][sample.kept]
        return tuple(map(torch.from_numpy, (sample.image, sample.boxes, labels)))


def collate(samples):
    """Images have different numbers of boxes, so those stay apart."""
    images, boxes, labels = zip(*samples, strict=True)
    return torch.stack(images), boxes, labels


def loader(folder, annotations, batch_size=4, workers=2):
    mosaics = Mosaics(folder, annotations)
    return DataLoader(mosaics, batch_size, shuffle=True, num_workers=workers, collate_fn=collate)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, metavar="IMAGES")
    parser.add_argument("annotations", type=Path, metavar="ANNOTATIONS")
    args = parser.parse_args()
    torch.manual_seed(0)  # which the random steps obey, in every worker
    for images, boxes, _ in loader(args.images, args.annotations):
        print(tuple(images.shape), [len(some) for some in boxes], "boxes")
