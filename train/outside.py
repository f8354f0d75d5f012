"""Sound effects from Debian packages that no model trains on, model-labelled by their names."""

from collections.abc import Iterator
from pathlib import Path

from train.tables import rows

_TABLE = Path(__file__).with_suffix(".csv")


def packages() -> set[str]:
    return {row["package"] for row in rows(_TABLE, "package")}


def recordings(folder: Path) -> Iterator[tuple[str, Path, tuple[str, ...]]]:
    """Each one's package, file and sounds. A row with no sound holds none of ours."""
    for row in rows(_TABLE, "sound", "package", "files"):
        for name in row["files"].split():
            path = min((folder / row["package"]).rglob(f"{name}.*"), default=None)
            if not path:
                raise row.error(f"{row['package']} has no recording named {name}.")
            yield row["package"], path, tuple(row.cells["sound"].split())
