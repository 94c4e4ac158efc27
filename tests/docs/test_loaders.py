"""The programs in samples/loaders, on a small data set in which an object's level is its class."""

import json
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
from manual import ROOT

import megimg

LOADERS = ROOT / "samples" / "loaders"
LEVELS = {1: 10, 2: 240}  # on a ground of 114


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield torch


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The last image has no object, and the first has a crowd too."""
    folder = tmp_path_factory.mktemp("data")
    images, objects = [], [{"image_id": 0, "iscrowd": 1, "segmentation": {"counts": ""}}]
    for number in range(4):
        image = np.full((240 + 40 * number, 320, 3), 114, np.uint8)
        for label, level in LEVELS.items() if number < 3 else ():
            x, y = 150 * label - 120, 30 * label + 20 * number
            image[y : y + 120, x : x + 100] = level
            outline = [x, y, x + 100, y, x + 100, y + 120, x, y + 120]
            marks = {"bbox": [x, y, 100, 120], "segmentation": [outline]}
            objects.append({"image_id": number, "category_id": label, **marks})
        images.append({"id": number, "file_name": f"{number % 2}/{number}.jpg"})
        (folder / str(number % 2)).mkdir(exist_ok=True)
        megimg.write(folder / images[-1]["file_name"], image, quality=95)
    (folder / "coco.json").write_text(json.dumps({"images": images, "annotations": objects}))
    return folder


def batches(name, *arguments):
    loader = runpy.run_path(LOADERS / f"{name}.py")["loader"](*arguments, workers=0)
    return [batch for _ in range(3) for batch in loader]


def printed(name, *arguments):
    command = [sys.executable, LOADERS / f"{name}.py", *arguments]
    return subprocess.check_output(command, text=True, timeout=300)


@pytest.mark.parametrize("name", ["classification", "detection", "segmentation"])
def test_megimg_is_the_only_image_library(name):
    code = (LOADERS / f"{name}.py").read_text(encoding="utf-8")
    imported = set(re.findall(r"^\s*(?:import|from) (\w+)", code, re.M))
    assert imported - sys.stdlib_module_names <= {"megimg", "numpy", "torch"}


def test_classification(torch, data):
    shape, labels = printed("classification", data).split(" [")
    assert (shape, sorted(json.loads(f"[{labels}"))) == ("(4, 3, 224, 224)", [0, 0, 1, 1])


def test_detection(torch, data):
    assert printed("detection", data, data / "coco.json").startswith("(4, 3, 640, 640) [")
    seen = set()
    for batch in batches("detection", data, data / "coco.json"):
        for image, boxes, labels in zip(*batch, strict=True):
            assert boxes.dtype == torch.float32
            for (x, y, width, height), label in zip(boxes.tolist(), labels.tolist(), strict=True):
                if min(width, height) > 40:
                    middle = image[0, int(y + height / 2), int(x + width / 2)]
                    assert middle < 0.1 if label == 1 else middle > 0.5
                    seen.add(label)
    assert seen == set(LEVELS)


def test_segmentation(torch, data, tmp_path):
    preview = tmp_path / "preview.png"
    output = printed("segmentation", data, data / "coco.json", preview)
    assert output.startswith("(4, 3, 512, 512) [")
    assert set(np.unique(megimg.read(preview, mode="index"))) <= {0, 1, 2, 255}
    compared = 0
    for batch in batches("segmentation", data, data / "coco.json"):
        for image, mask in zip(*batch, strict=True):
            dark, ground, light = (image[0][mask == label] for label in (1, 0, 2))
            if min(len(dark), len(light)) > 2000:
                assert dark.quantile(0.95) < ground.median() < light.quantile(0.05)
                compared += 1
    assert compared
