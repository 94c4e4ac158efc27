#!/usr/bin/env python3
"""Run compare.py in each configuration, and write the tables and chart of docs/performance.md.

report.py FOLDER [--reuse]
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
from statistics import geometric_mean

from chart import draw

import megimg

GROUPS = {
    "resize": "Resize",
    "warp": "Warps, remap and quarter turns",
    "blur": "Gaussian blur",
    "color": "Colour",
    "pool": "Pooling",
    "filter": "Filters and morphology",
    "tone": "Tone and compositing",
}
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
PEERS = {
    "opencv": "OpenCV",
    "pillow": "Pillow-SIMD",
    "fast_image_resize": "fast_image_resize",
    "pic-scale": "pic-scale",
    "kornia-rs": "kornia-rs",
    "torch": "PyTorch",
}
PACKAGES = "opencv-python-headless pillow-simd cykooz-resizer pic-scale kornia-rs torch"


def measure(folder, reuse):
    """By run, workload and contender, the milliseconds taken."""
    runs = {}
    for number, (name, (arguments, isa)) in enumerate(RUNS.items()):
        if isa and isa not in megimg.runtime_info().available_isas:
            continue
        store = folder / f"run-{number}.json"
        if not (reuse and store.exists()):
            print(f"\n{name}", flush=True)
            script = Path(__file__).with_name("compare.py")
            env = os.environ | ({"MEGIMG_ISA": isa} if isa else {})
            subprocess.check_call([sys.executable, script, *arguments, "--json", store], env=env)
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

    first = runs["One thread"]
    rows = [row(title, geometric_mean, key) for key, title in GROUPS.items() if leads(first, key)]
    rows.append(row(f"**All {len(leads(first, *GROUPS))}**", geometric_mean, *GROUPS))
    return table(["Group", *runs], [*rows, row("The worst of them", min, *GROUPS)])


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
    by_group = {title: leads(runs["One thread"], key) for key, title in GROUPS.items()}
    draw(by_group, machine(), args.folder / "leads.svg")
    print("", *summary, f"tables.md and leads.svg are in {args.folder}", sep="\n")


if __name__ == "__main__":
    main()
