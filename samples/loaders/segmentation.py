"""Images and masks: ``python samples/loaders/segmentation.py IMAGES ANNOTATIONS PREVIEW``.

IMAGES is a folder, and ANNOTATIONS a JSON file in COCO's form, with categories from 1 to 254.
PREVIEW is a PNG file to write, which shows one mask in colours and holds its labels.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

import megimg
from megimg import Pipeline

IGNORE = 255  # the label of padding, for the loss's ignore_index
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PALETTE = np.arange(256)[:, None] * (67, 149, 211) % 256
TRAIN = (
    Pipeline()
    .random_scale((0.5, 2))
    .random_crop(512)
    .random_flip()
    .color_jitter(0.4, 0.4, 0.4, 0.1)
    .normalize(MEAN, STD)
    .convert_layout("CHW")
)


class Masks(Dataset):
    """An image, and the category of each of its pixels."""

    def __init__(self, folder, annotations):
        coco = json.loads(annotations.read_text(encoding="utf-8"))
        files = {image["id"]: (folder / image["file_name"], []) for image in coco["images"]}
        for one in coco["annotations"]:
            if not one.get("iscrowd"):  # A crowd has a run-length code, and no outline.
                files[one["image_id"]][1].append(one)
        self.files = list(files.values())

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        path, objects = self.files[index]
        image = megimg.read(path, mode="RGB", orient=False)  # COCO marks the pixels as stored.
        outlines = [one["segmentation"] for one in objects]
        labels = [one["category_id"] for one in objects]
        mask = megimg.fill_polygons(image.shape[:2], outlines, labels)
        sample = TRAIN.apply(image, mask=mask, mask_fill=IGNORE)
        return sample.image, sample.mask.astype(np.int64)


def loader(folder, annotations, batch_size=4, workers=2):
    return DataLoader(Masks(folder, annotations), batch_size, shuffle=True, num_workers=workers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("images", "annotations", "preview"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    args = parser.parse_args()
    torch.manual_seed(0)  # which the random steps obey, in every worker
    for images, masks in loader(args.images, args.annotations):
        print(tuple(images.shape), masks.unique().tolist())
    megimg.write(args.preview, masks[0].numpy(), palette=PALETTE)
