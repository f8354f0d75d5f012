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
    titles = {"event F1": "Event F1 on the validation set", "loss": "Training loss"}
    _plot(path, curves, "share", titles, seeds, xlabel="share of the run")


def plot_streams(path: Path, curves: Mapping[str, Curve]) -> None:
    titles = {domain: f"The {domain} domain" for domain in ("old", "new")}
    _plot(path, curves, "samples", titles, 1, xlabel="new captions seen", ylabel="CIDEr-D")


def _plot(
    path: Path,
    curves: Mapping[str, Curve],
    along: str,
    titles: Mapping[str, str],
    per_colour: int,
    **labels: str,
) -> None:
    """A panel for each key of `titles`, against the key `along`."""
    figure = Figure((10, 4), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for i, (name, curve) in enumerate(curves.items()):
            points = [x[along] for x in curve], [x[key] for x in curve]
            axes.plot(*points, ".-", color=f"C{i // per_colour}", label=name)
        axes.set(title=title, **labels)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=120)
