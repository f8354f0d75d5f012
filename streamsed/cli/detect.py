"""`detect`."""

import os
import sys
from pathlib import Path

import click

from streamsed.cli.options import common_options, current_config
from streamsed.cli.output import progress_bar
from streamsed.errors import StreamsedError, UsageError

_FORMATS = ("table", "jsonl", "tsv", "audacity", "srt", "vtt")
_SUFFIXES = {"table": "txt", "audacity": "txt"}


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False, allow_dash=True))
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS, case_sensitive=False),
    default="table",
    show_default=True,
)
@click.option(
    "--output-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write one file for each recording here.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="OUT.png",
    help="Draw the recording: PNG, PDF or SVG.",
)
@click.option("--captions/--no-captions", default=True, help="Without them it is faster.")
@click.option(
    "--jobs", type=click.IntRange(1), help="Files to hear at once.  [default: one a core]"
)
@common_options
def detect(
    files: tuple[str, ...],
    form: str,
    output_dir: Path | None,
    plot: Path | None,
    captions: bool,
    jobs: int | None,
) -> None:
    """Find the events and captions in recordings, videos and folders. `-` is standard input.

    \b
    Examples:
      streamsed detect kitchen.wav --plot kitchen.png
      streamsed detect recordings/ --format tsv > events.tsv
      streamsed detect film.mp4 --format srt > film.srt
    """
    config = current_config()
    from streamsed import formats
    from streamsed.batch import Batch, find_jobs
    from streamsed.loaded import Workload, load
    from streamsed.model.base import base_model
    from streamsed.plot import draw
    from streamsed.timing import WINDOW_HOPS
    from streamsed.tuning import saved_tuning

    found = find_jobs(files)
    if len(found) > 1 and plot:
        raise UsageError(f"--plot draws one recording, and there are {len(found)}.")
    if len(found) > 1 and form in ("audacity", "srt", "vtt") and not output_dir:
        raise UsageError(
            f"One {form} file holds one recording. For {len(found)}, add --output-dir DIR."
        )
    cores = jobs or os.cpu_count() or 1
    model = load(
        base_model(config.model), config.accelerator, Workload(len(found), WINDOW_HOPS, cores)
    )
    model.check()
    tuning = saved_tuning(model.base, config, config.data_path)
    captions = captions and (form not in ("tsv", "audacity") or bool(plot))
    batch = Batch(tuning, model.base.folder, model.loaded_for, captions, spectrogram=bool(plot))
    header = [formats.HEADERS[form]] if form in formats.HEADERS else []
    failed = False
    with progress_bar(len(found)) as progress:
        if header and not output_dir:
            print(*header)
        for outcome in batch.hear_all(found, cores, progress):
            job, result = outcome.job, outcome.result
            if outcome.problem:
                print(outcome.problem, file=sys.stderr)
            if not result:
                failed = True
                continue
            lines = list(formats.FORMATS[form](job.name if form == "tsv" else job.shown, result))
            if output_dir:
                _save(output_dir, f"{job.name}.{_SUFFIXES.get(form, form)}", header + lines)
            elif lines:
                print("\n".join(lines), flush=True)
            if plot and outcome.spectrogram:
                draw(plot, job.name, outcome.spectrogram, result)
    sys.exit(int(failed))


def _save(folder: Path, name: str, lines: list[str]) -> None:
    path = folder.joinpath(
        *(part for part in Path(name).parts if part not in ("..", Path(name).anchor))
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8", "backslashreplace")
    except OSError as error:
        raise StreamsedError(f"Cannot write {path}: {error.strerror}.") from None
