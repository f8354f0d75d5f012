"""Label tables, as data sets ship them and as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from streamsed.errors import UsageError
from streamsed.text import one_line


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        if not self.cells[column]:
            raise self.error(f"`{column}` is empty.")
        return self.cells[column]

    def seconds(self, column: str) -> float:
        try:
            if 0 <= (value := float(self[column])) < float("inf"):
                return value
        except ValueError:
            pass
        raise self.error(f"`{column}` must be seconds, such as 1.25, not {self[column]!r}.")

    def error(self, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {self.line}: {problem}")


def rows(path: Path, *columns: str) -> Iterator[Row]:
    """The first line names the columns, in any order and case. Empty rows are passed over."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    delimiter = max("\t,;", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    lines = ([cell.strip() for cell in line] for line in reader if "".join(line).strip())
    try:
        header = [name.lower().replace(" ", "_") for name in next(lines, [])]
        if any(header.count(column) != 1 for column in columns):
            problem = f"the first line must name these columns, once each: {', '.join(columns)}."
            raise Row(path, reader.line_num, {}).error(problem)
        for cells in lines:
            named = dict(zip(header, cells + [""] * len(header), strict=False))
            row = Row(path, reader.line_num, named)
            if any(cells[len(header) :]):
                raise row.error(f"it has {len(cells)} cells, and the first line {len(header)}.")
            if any(one_line(cell) != " ".join(cell.split()) for cell in cells):
                raise row.error("it holds a control character.")
            yield row
    except csv.Error as error:
        raise Row(path, reader.line_num, {}).error(f"a quote is broken ({error}).") from None
