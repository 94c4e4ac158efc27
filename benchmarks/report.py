#!/usr/bin/env python3
"""Run every benchmark, and write the tables and chart of docs/performance.md.

    report.py FOLDER [--reuse]

The runs of compare.py make tables.md and leads.svg. What each other script prints is kept in a text
file of its own.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path
from statistics import geometric_mean, median

from chart import draw

import megimg

KERNELS = {
    "resize": "Resize",
    "warp": "Warps, remap and quarter turns",
    "blur": "Gaussian blur",
    "color": "Colour",
    "pool": "Pooling",
}
GROUPS = KERNELS | {"filter": "Filters and morphology", "tone": "Tone and compositing"}
EVERYTHING = [*GROUPS, "extra", "backward"]
ODD = ["--size", "1013x1531"]
# Each run's arguments for compare.py, and its instruction set unless that is the best.
RUNS = {
    "One thread": (EVERYTHING, None),
    "Two threads": ([*EVERYTHING, "--threads", "2"], None),
    "Odd size": (ODD, None),
    "Odd size, two threads": ([*ODD, "--threads", "2"], None),
    "AVX2": ([], "avx2"),
}
# The other scripts, each with its arguments and its instruction set.
SCRIPTS = {
    **{
        name: ([f"{name}.py"], None)
        for name in [
            "sweep",
            "calls",
            "cliffs",
            "options",
            "missing",
            "arrays",
            "busy",
            "startup",
            "coding",
            "files",
            "sites",
            "quality",
            "augment",
            "huge",
            "memory",
            "scaling",
        ]
    },
    "sweep-avx2": (["sweep.py"], "avx2"),
    "augment-avx2": (["augment.py"], "avx2"),
    "busy-after-torch": (["busy.py", "--after-torch"], None),
    "huge-tenfold": (["huge.py", "--side", "31623", "--ours-only"], None),
}
PEERS = {
    "opencv": "OpenCV",
    "pillow": "Pillow-SIMD",
    "fast_image_resize": "fast_image_resize",
    "pic-scale": "pic-scale",
    "kornia-rs": "kornia-rs",
    "torch": "PyTorch",
    "ipp": "Intel IPP",
    "onnxruntime": "ONNX Runtime",
}
PACKAGES = (
    "opencv-python-headless pillow-simd cykooz-resizer pic-scale kornia-rs torch ipp onnxruntime "
    "imagecodecs pyvips albumentations"
)


def is_available(isa):
    return not isa or isa in megimg.runtime_info().available_isas


def run_script(script, arguments, isa, **options):
    line = [sys.executable, Path(__file__).with_name(script), *arguments]
    env = os.environ | ({"MEGIMG_ISA": isa} if isa else {})
    return subprocess.run(line, env=env, check=True, text=True, **options).stdout


def run_others(folder, reuse):
    os.environ.pop("PYTHONPATH", None)  # It leads to Pillow-SIMD, which only compare.py is for.
    for name, ((script, *arguments), isa) in SCRIPTS.items():
        store = folder / f"{name}.txt"
        if is_available(isa) and not (reuse and store.exists()):
            print(f"\n{name}", flush=True)
            store.write_text(run_script(script, arguments, isa, stdout=subprocess.PIPE))
            print(store.read_text(), end="")


def measure(folder, reuse):
    """By run, workload and contender, the milliseconds taken."""
    runs = {}
    for number, (name, (arguments, isa)) in enumerate(RUNS.items()):
        if not is_available(isa):
            continue
        store = folder / f"run-{number}.json"
        if not (reuse and store.exists()):
            print(f"\n{name}", flush=True)
            run_script("compare.py", [*arguments, "--json", store], isa)
        runs[name] = json.loads(store.read_text())
    return runs


def fastest_peer(times):
    return min(PEERS.keys() & times.keys(), key=times.get)


def lead(times):
    return times[fastest_peer(times)] / times["megimg"]


def leads(run, *groups):
    return {name: lead(times) for name, times in run.items() if name.split("/")[0] in groups}


def table(header, rows):
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)] + [""]


def means(runs):
    def row(title, summary, *groups):
        return [title, *(f"{summary(leads(run, *groups).values()):.2f}" for run in runs.values())]

    rows = [row(title, geometric_mean, key) for key, title in KERNELS.items()]
    rows += [
        row(f"**All {len(leads(runs['One thread'], *KERNELS))}**", geometric_mean, *KERNELS),
        row("Their median", median, *KERNELS),
        row("The worst of them", min, *KERNELS),
    ]
    rows += [row(title, geometric_mean, key) for key, title in GROUPS.items() if key not in KERNELS]
    return table(["Group", *runs], rows)


def workloads(runs):
    rows = []
    for name, times in runs["One thread"].items():
        ours, two = times["megimg"], runs["Two threads"][name]
        each = (f"{lead(run[name]):.2f}" if name in run else "" for run in runs.values())
        figures = [f"{ours:.2f}", f"{ours / times['copy']:.1f}", PEERS[fastest_peer(times)], *each]
        rows.append([name, *figures, f"{two['one thread'] / two['megimg']:.2f}"])
    return table(["Workload", "ms", "Copies", "Fastest peer", *runs, "Scaling"], rows)


def machine():
    facts = Path("/proc/cpuinfo")
    model = facts.exists() and re.search(r"model name\s*: (.+)", facts.read_text())
    return f"{model[1] if model else platform.processor()}, {megimg.runtime_info().isa}"


def versions():
    installed = {each.name.lower().replace("_", "-"): each.version for each in distributions()}
    return ", ".join(f"{name} {installed.get(name, 'absent')}" for name in PACKAGES.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reuse", action="store_true", help="keep the runs that are in the folder")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    runs = measure(args.folder, args.reuse)
    summary = [machine(), versions(), "", *means(runs)]
    (args.folder / "tables.md").write_text("\n".join([*summary, *workloads(runs)]))
    by_group = {title: leads(runs["One thread"], key) for key, title in KERNELS.items()}
    draw(by_group, machine(), args.folder / "leads.svg")
    run_others(args.folder, args.reuse)
    print("", *summary, f"The tables, the chart and the rest are in {args.folder}", sep="\n")


if __name__ == "__main__":
    main()
