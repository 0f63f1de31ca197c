"""Plots how many pushes had reached the sandbox at each second after they were all due."""

from itertools import accumulate
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.bench.targets import Results

LINES = {
    "uncapped-rotating": ("Daybell, no limit", "#0b7a75"),
    "peak": ("Daybell at Expo's limit", "#e07a1f"),
    "bullmq": ("BullMQ, no limit", "#b0303f"),
    "apscheduler": ("APScheduler, no limit", "#6b6b7b"),
}


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(8, 3.8), dpi=120, layout="constrained")
    axes = figure.subplots()
    for case, (name, colour) in LINES.items():
        totals = [0, *accumulate(results[case]["by_second"])]
        axes.plot(
            totals, color=colour, linewidth=2.2, label=f"{name}: {results[case]['per_second']:,.0f} a second"
        )
    floor = results["floor"]
    label = f"Bare database work: {floor['per_second']:,.0f} a second"
    axes.plot([0, floor["seconds"]], [0, floor["messages"]], color="black", linestyle=":", label=label)
    axes.set(xlabel="Seconds after they were due", ylabel="Pushes accepted", xlim=(0, None), ylim=(0, None))
    axes.set_title(f"{floor['messages']:,} reminders due at one instant", loc="left")
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path)
