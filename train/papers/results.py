"""The experiments' tables and plots."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from train.papers.loop import Curve


def write_table(path: Path, rows: Mapping[str, Mapping[str, float]]) -> None:
    """As Markdown, and on standard output too."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    lines += [
        [name, *(f"{x[c]:.3f}" if c in x else "" for c in columns)] for name, x in rows.items()
    ]
    text = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    path.write_text(text, "utf-8")
    print(text, end="")


def plot_detection(path: Path, curves: Mapping[str, Curve], seeds: int) -> None:
    """Each `seeds` curves in a row are of one variant, and share a colour."""
    figure = Figure((10, 4), layout="constrained")
    titles = {"event F1": "Event F1 on the validation set", "loss": "Training loss"}
    for axes, (key, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for i, (name, curve) in enumerate(curves.items()):
            points = [x["share"] for x in curve], [x[key] for x in curve]
            axes.plot(*points, ".-", color=f"C{i // seeds}", label=name)
        axes.set(title=title, xlabel="share of the run")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=120)


def plot_streams(path: Path, curves: Mapping[str, Curve]) -> None:
    figure = Figure((10, 4), layout="constrained")
    for axes, domain in zip(figure.subplots(1, 2), ("old", "new"), strict=True):
        for name, curve in curves.items():
            axes.plot([x["samples"] for x in curve], [x[domain] for x in curve], ".-", label=name)
        axes.set(title=f"The {domain} domain", xlabel="new captions seen", ylabel="CIDEr-D")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=120)
