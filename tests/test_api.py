import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr

import streamsed
from streamsed.loaded import LoadedModel
from streamsed.model.base import base_model
from tests import made


@pytest.fixture(scope="module")
def audio():
    return made.room(made.doorbell())


def test_the_result_has_the_documented_shape(audio, wav):
    result = streamsed.analyze(wav(audio))
    (event,) = result.events
    assert (event.label, event.onset) == ("doorbell", pytest.approx(1, abs=0.15))
    assert result.captions[0].start == event.onset
    assert result.scores.shape == (
        int(np.ceil(len(audio) / 16000 / result.frame_s)),
        len(result.labels),
    )
    column = result.scores[:, result.labels.index("doorbell")]
    assert 0 <= result.scores.min() <= column.max() == pytest.approx(event.score, abs=1e-3)
    assert column[: round(event.onset / result.frame_s)].max() < 0.5


def test_every_named_sound_is_known(audio, shared):
    named = json.loads((shared / "peer" / "yamnet-sounds.json").read_text())
    assert set(streamsed.analyze(audio, 16000).labels) == {*named, "co_alarm", "beep"}


FORMS = {
    "float64": lambda x: x.astype(np.float64),
    "int16": lambda x: (x * 32767).astype(np.int16),
    "int32": lambda x: (x * 2**31).astype(np.int32),
    "16 bits in int64": lambda x: (x * 32767).astype(np.int64),
    "16 bits in floats": lambda x: x * 32767,
    "uint16": lambda x: (x * 32767 + 32768).astype(np.uint16),
    "channels last": lambda x: np.stack((x, x), 1),
    "channels first": lambda x: np.stack((x, x, x)),
    "a list": lambda x: x.tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_array_gives_the_same_scores(form, audio):
    fast = soxr.resample(audio, 16000, 48000)
    expected = streamsed.analyze(fast, sample_rate=48000)
    assert np.abs(streamsed.analyze(FORMS[form](fast), 48000).scores - expected.scores).max() < 0.05
    assert [event.label for event in expected.events] == ["doorbell"]


@pytest.mark.parametrize(
    ("array", "rate", "said"),
    [
        (np.array([0, np.nan]), 16000, "NaN"),
        (np.zeros(0), 16000, "empty"),
        (np.zeros(9), None, "needs its sample rate"),
        (np.zeros(9), 0, "sample_rate must be"),
        (np.zeros((2, 2, 2)), 16000, "one or two dimensions"),
        (b"RIFF", 16000, "must be a path, or an array"),
    ],
)
def test_a_bad_array_is_refused_clearly(array, rate, said):
    with pytest.raises(ValueError, match=said):
        streamsed.analyze(array, rate)


def test_one_sample_is_not_too_short():
    assert streamsed.analyze(np.zeros(1), 16000).events == []


async def test_it_works_inside_an_event_loop_and_from_threads(audio):
    expected = streamsed.analyze(audio, 16000)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(streamsed.analyze, [audio] * 8, [16000] * 8):
            assert np.array_equal(result.scores, expected.scores)
            assert result.captions == expected.captions


async def test_listen_yields_events_and_captions_until_the_file_ends(wav):
    async with streamsed.listen(input=wav(made.room((0.2, made.doorbell()[:16000])))) as heard:
        messages = [message async for message in heard]
    events = [(x.label, x.type) for x in messages if isinstance(x, streamsed.Event)]
    assert events == [("doorbell", "start"), ("doorbell", "end")]
    assert any(isinstance(x, streamsed.Caption) for x in messages)


async def test_a_data_folder_that_is_not_there_is_refused(audio, wav, tmp_path):
    with pytest.raises(streamsed.UsageError, match="no data folder"):
        streamsed.analyze(audio, 16000, data_dir=tmp_path / "typo")
    with pytest.raises(streamsed.UsageError, match="no data folder"):
        async with streamsed.listen(input=wav(audio), data_dir=tmp_path / "typo"):
            pass


async def test_listen_hears_a_microphone_and_refuses_a_wrong_one(microphone, monkeypatch, audio):
    for name, value in microphone.env.items():
        monkeypatch.setenv(name, value)
    async with asyncio.timeout(30), streamsed.listen(device=0) as heard:
        assert (await anext(heard)).online
        await asyncio.to_thread(microphone.play, audio)
        assert (await anext(heard)).label == "doorbell"
    with pytest.raises(streamsed.UsageError, match="no device 99"):
        async with asyncio.timeout(30), streamsed.listen(device=99) as heard:
            _ = [message async for message in heard]


@pytest.mark.parametrize("name", ["detector.onnx", "captioner.onnx", "anchors.npz", "model.json"])
@pytest.mark.parametrize("damage", ["cut", "missing"])
def test_a_damaged_model_file_is_named_with_what_to_do(name, damage, model, tmp_path):
    path = shutil.copytree(model.base.folder, tmp_path / "models") / name
    path.write_bytes(path.read_bytes()[:999]) if damage == "cut" else path.unlink()
    with pytest.raises(streamsed.StreamsedError, match=f"{name} .* install streamsed again"):
        LoadedModel(base_model(path.parent), "cpu").check()
