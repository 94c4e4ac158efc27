"""The chart of megimg's lead on each workload."""

from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.figure import Figure

COLOURS = "#2b6cb0", "#c05621", "#2f855a", "#805ad5", "#4a5568"
TICKS = 1, 2, 3, 5, 10, 20, 50


def draw(groups, machine, path):
    """`groups` holds each group's title, and its leads by workload."""
    leads = [lead for members in groups.values() for lead in members.values()]
    figure = Figure(figsize=(8, 1.2 + 0.18 * (len(leads) + len(groups))), layout="constrained")
    axes, row, names = figure.subplots(), 0, {}
    for (title, members), colour in zip(groups.items(), COLOURS, strict=True):
        if not members:
            continue
        label = f"{title}: {geometric_mean(members.values()):.1f}×"
        for name, lead in members.items():
            axes.barh(row, lead - 1, left=1, color=colour, label=label)
            axes.text(max(lead, 1) * 1.03, row, f"{lead:.1f}×", va="center", fontsize=8)
            names[row], row, label = name.partition("/")[2], row + 1, None
        row += 1
    axes.set(xscale="log", xlim=(min(0.9, *leads), 1.4 * max(leads)), ylim=(row - 1, -1))
    ticks = [tick for tick in TICKS if tick < 1.4 * max(leads)]
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_yticks(list(names), names.values(), fontsize=8)
    axes.minorticks_off()
    axes.tick_params(length=0)
    axes.grid(axis="x", color="#e2e8f0")
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.legend(loc="center right", frameon=False, title="Geometric means")
    axes.set_title(
        f"megimg is {geometric_mean(leads):.1f} times as fast as the fastest peer", loc="left"
    )
    axes.set_xlabel(f"The fastest peer's time over megimg's. One thread; {machine}.", fontsize=9)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "megimg"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
