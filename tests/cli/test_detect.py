import json
import os
import subprocess
import sys

import psutil
import pytest

from benchmarks.rig import STREAMSED
from streamsed import formats
from streamsed.analysis import Result, TimedCaption, TimedEvent
from tests import made


@pytest.fixture
def bell(wav):
    return wav(made.room(made.doorbell()), "bell.wav")


@pytest.fixture
def ffmpeg(needs):
    needs("ffmpeg")
    return lambda *words: (
        subprocess.run(["ffmpeg", "-v", "error", *words], check=True, capture_output=True).stdout
    )


def events(output):
    rows = [json.loads(line) for line in output.splitlines()]
    return [
        (row["label"], pytest.approx(row["onset"], abs=0.25))
        for row in rows
        if row["kind"] == "event"
    ]


def test_jsonl_has_the_documented_fields(bell, cli):
    event, caption = map(
        json.loads, cli("detect", "bell.wav", "--format", "jsonl").stdout.splitlines()
    )
    assert list(event) == ["kind", "file", "label", "onset", "offset", "score"]
    assert list(caption) == ["kind", "file", "text", "start", "end"]
    assert (event["file"], event["label"]) == ("bell.wav", "doorbell")


SAVED = {
    "8 bit.wav": "-c:a pcm_u8 -ar 8000",
    "24 bit.WAV": "-c:a pcm_s24le -ar 96000 -ac 2",
    "float.wav": "-c:a pcm_f32le -ar 44100 -ac 6",
    "right only.wav": "-af pan=stereo|c1=c0 -ar 48000",
    "sixteen.wav": "-af pan=hexadecagonal|c0=c0|c9=c0",
    "rec 12:30 ü.flac": "",
    "a.mp3": "-ar 44100",
    "a.ogg": "",
    "a.opus": "",
    "a.m4a": "-ar 44100",
    "a.aiff": "",
    "a.3gp": "-c:a aac",
    "film.mp4": "-f lavfi -i color=s=32x32 -shortest -c:v mpeg4",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_recording_gives_the_same_event_however_it_was_saved(name, bell, cli, ffmpeg):
    ffmpeg("-i", bell, *SAVED[name].split(), f"file:{name}")
    result = cli("detect", name, "--format", "jsonl")
    assert (events(result.stdout), result.stderr) == ([("doorbell", 1)], "")


def test_a_tag_that_is_not_utf_8_does_no_harm(bell, cli, ffmpeg):
    ffmpeg("-i", bell, "-metadata", b"title=K\xfcche", "tagged.wav")
    assert events(cli("detect", "tagged.wav", "--format", "jsonl").stdout) == [("doorbell", 1)]


@pytest.mark.parametrize("form", ["wav", "flac"])
def test_standard_input_is_read_from_a_pipe(form, bell, ffmpeg):
    command = [*STREAMSED, "detect", "-", "--format", "jsonl"]
    piped = subprocess.run(command, input=ffmpeg("-i", bell, "-f", form, "-"), capture_output=True)
    assert (events(piped.stdout), piped.stderr) == ([("doorbell", 1)], b"")


@pytest.mark.parametrize("name", ["cut.wav", "cut.flac", "cut.mp3", "cut.aiff"])
def test_a_cut_off_recording_gives_what_it_has_and_says_so(name, wav, cli, ffmpeg, tmp_path):
    ffmpeg("-i", wav(made.room(made.doorbell(), length_s=20)), name)
    os.truncate(name, (tmp_path / name).stat().st_size // 2)
    result = cli("detect", name, "--format", "jsonl")
    assert (events(result.stdout), result.exit_code) == ([("doorbell", 1)], 0)
    assert result.stderr.startswith(f"{name} is cut off")


def test_a_video_without_sound_is_named(cli, ffmpeg):
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32:d=1", "-c:v", "mpeg4", "mute.mp4")
    assert cli("detect", "mute.mp4").stderr == "mute.mp4 has no sound track.\n"


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_bad_file_in_a_folder_is_named_and_the_rest_go_on(jobs, wav, tmp_path):
    for name in ("in/a.wav", "in/deep/c.wav"):
        wav(made.room(made.doorbell(), length_s=20), name)
    wav(made.room(made.doorbell())[:9000], "in/quiet.wav")
    for junk in ("b.wav", "._a.wav", "notes.txt"):
        (tmp_path / "in" / junk).write_text("junk")
    command = [*STREAMSED, "detect", "in", "--format", "tsv", "--jobs", str(jobs)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Cannot read in/b.wav")
    assert result.stderr.count("\n") == 1
    assert [line.split("\t")[::3] for line in result.stdout.splitlines()] == [
        ["filename", "event_label"],
        ["a.wav", "doorbell"],
        ["deep/c.wav", "doorbell"],
        ["quiet.wav", ""],
    ]


def test_the_workers_are_gone_before_python_exits(wav):
    files = [wav(made.room(made.doorbell(), length_s=20), name) for name in ("a.wav", "b.wav")]
    program = (
        "import sys, threading; from streamsed.cli.detect import detect\n"
        "try: detect()\n"
        "finally: print(threading.active_count(), file=sys.stderr)"
    )
    command = [sys.executable, "-c", program, *files, "--jobs", "2"]
    assert subprocess.run(command, capture_output=True, text=True).stderr == "1\n"


def test_no_worker_outlives_a_killed_detect(wav):
    bell = wav(made.room(made.doorbell(), length_s=40), "bell.wav")
    os.mkfifo("endless.wav")
    command = [*STREAMSED, "detect", bell, "endless.wav", "--jobs", "2"]
    detect = subprocess.Popen(command, stdout=subprocess.PIPE)
    detect.stdout.readline()
    workers = psutil.Process(detect.pid).children()
    detect.kill()
    detect.communicate(timeout=20)  # a worker would hold the pipe open
    assert len(workers) >= 2


def test_subtitles_of_several_recordings_need_a_folder(bell, wav, cli, tmp_path):
    other = wav(made.room(made.oven_timer()), "oven.wav")
    assert cli("detect", bell, other, "--format", "srt").exit_code == 2
    cli("detect", bell, other, "--format", "srt", "--output-dir", "out")
    assert "[something beeps three times]" in (tmp_path / "out" / "oven.wav.srt").read_text()


@pytest.mark.parametrize("form", ["srt", "vtt"])
def test_ffmpeg_reads_subtitles_back_as_text_one_at_a_time(form, ffmpeg, tmp_path):
    texts = ["a dog barks", "a --> b <i>c</i> & d", "水壶"]
    captions = [
        TimedCaption(texts[0], 1, 1.4),
        TimedCaption(texts[1], 2.2, 2.6),
        TimedCaption(texts[2], 3661, 3665),
    ]
    lines = formats.FORMATS[form]("a.wav", Result([], captions, [], None, 4000))
    (tmp_path / f"a.{form}").write_text("\n".join(lines), "utf-8")
    cues = [
        x.split(",", 9)
        for x in ffmpeg("-i", f"a.{form}", "-f", "ass", "-").decode().splitlines()
        if x.startswith("Dialogue")
    ]
    assert [cue[9].replace("\u2060", "") for cue in cues] == [f"[{text}]" for text in texts]
    assert [cue[1:3] for cue in cues] == [
        ["0:00:01.00", "0:00:02.20"],
        ["0:00:02.20", "0:00:03.70"],
        ["1:01:01.00", "1:01:05.00"],
    ]


def test_sed_eval_reads_the_tsv_back(bell, cli, tmp_path):
    if not (python := os.environ.get("SCORERS_PYTHON")):
        pytest.skip("needs SCORERS_PYTHON, an interpreter that has sed_eval")
    (tmp_path / "out.tsv").write_text(cli("detect", bell, "--format", "tsv").stdout)
    script = "import sed_eval; x, = sed_eval.io.load_event_list('out.tsv'); "
    script += "print(x.filename, x.event_label, round(x.onset))"
    read = subprocess.run([python, "-c", script], capture_output=True, text=True)
    assert read.stdout.split() == ["bell.wav", "doorbell", "1"], read.stderr


def test_audacity_labels_are_start_end_and_name():
    result = Result([TimedEvent("front door", 1, 2.5, 0.9)], [], [], None, 3)
    assert list(formats.audacity("a.wav", result)) == ["1.000\t2.500\tfront door"]


@pytest.mark.parametrize("length", [10, 80_000])
def test_a_plot_is_drawn_of_any_length(length, wav, cli, tmp_path):
    assert (
        cli(
            "detect", wav(made.room(made.doorbell())[:length], "$a_$.wav"), "--plot", "out.png"
        ).exit_code
        == 0
    )
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
