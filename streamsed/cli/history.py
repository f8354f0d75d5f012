"""`history`."""

import csv
import re
import sys
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Any

import click

from streamsed.cli.options import common_options, current_config
from streamsed.cli.output import print_table

if TYPE_CHECKING:
    from streamsed.store.history import Entry

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_TABLE_ROWS = 50
_COLUMNS = ("kind", "id", "source", "start", "end", "labels", "text", "score", "version")


class _Moment(click.ParamType):  # type: ignore[type-arg]
    name = "time"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime:
        now, text = datetime.now(), value.strip()
        try:
            if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.lower()):
                return now.astimezone() - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
            if text.lower() in ("today", "yesterday"):
                return datetime.combine(
                    now - timedelta(text.lower() == "yesterday"), time()
                ).astimezone()
            if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", text):
                return datetime.combine(now, time(*map(int, text.split(":")))).astimezone()  # type: ignore[arg-type]
            return datetime.fromisoformat(text).astimezone()
        except (ValueError, OverflowError):
            self.fail(
                f"{value!r} is not a time. Try 2h, today, 14:30, 2027-01-31 or 2027-01-31T14:30."
            )


@click.command()
@click.option("--since", type=_Moment(), help="2h, 3d, today, 14:30, 2027-01-31T14:30.")
@click.option("--until", type=_Moment(), help="Likewise; not included.")
@click.option("--source", metavar="NAME")
@click.option("--sound", metavar="NAME")
@click.option("--text", metavar="WORDS", help="In a caption or a sound's name, in any case.")
@click.option("--kind", type=click.Choice(("event", "caption")))
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    help=f"Only the newest.  [default: {_TABLE_ROWS} in a table, else all]",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(("table", "csv", "jsonl")),
    default="table",
    show_default=True,
)
@common_options
def history(sound: str | None, limit: int | None, form: str, **filters: Any) -> None:
    """Search and export what was heard.

    \b
    Examples:
      streamsed history --since today --sound doorbell
      streamsed history --since 7d --format csv > week.csv
    """
    config = current_config()
    from streamsed.sounds import find_sound
    from streamsed.store import Store
    from streamsed.store.history import Search

    with Store(config.data_path) as store:
        if sound:
            from streamsed.model.base import base_model

            known = [x.name for x in base_model(config.model).sounds if not x.hidden]
            sound = find_sound(sound, known + store.corrections.names_ever_taught())
        search = Search(sound=sound, **filters)
        count = limit or (_TABLE_ROWS if form == "table" else None)
        entries = (
            store.history.newest(search, count)[::-1]
            if count
            else store.history.oldest_first(search)
        )
        if form == "table":
            _print_table(list(entries), cut=not limit)
        else:
            _export(entries, form)


def _print_table(entries: list["Entry"], *, cut: bool) -> None:
    if not entries:
        return click.echo(
            "Nothing matches. History is written while `streamsed run` listens.", err=True
        )
    rows = (
        (
            f"{x.start:%F %T}",
            x.source,
            f"{(x.end - x.start).total_seconds():.1f} s",
            x.id if x.kind == "caption" else "",
            f"“{x.text}”" if x.kind == "caption" else f"{x.labels[0]} ({x.score:.2f})",
        )
        for x in entries
    )
    print_table(("time", "source", "length", "caption id", "heard"), rows)
    if cut and len(entries) == _TABLE_ROWS:
        click.echo(f"These are the newest {_TABLE_ROWS}. --limit shows more.", err=True)
    return None


def _export(entries: Iterable["Entry"], form: str) -> None:
    from streamsed.text import inert_cell
    from streamsed.wire import iso, to_json

    rows = (
        (x.kind, x.id, x.source, iso(x.start), iso(x.end), x.labels, x.text, x.score, x.version)
        for x in entries
    )
    if form == "jsonl":
        sys.stdout.writelines(f"{to_json(dict(zip(_COLUMNS, row, strict=True)))}\n" for row in rows)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows(
        (
            kind,
            id_,
            inert_cell(source),
            start,
            end,
            inert_cell(";".join(labels)),
            inert_cell(text),
            *rest,
        )
        for kind, id_, source, start, end, labels, text, *rest in rows
    )
