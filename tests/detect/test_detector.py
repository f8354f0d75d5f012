import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch

from streamsed import loaded
from streamsed.detect.batched import Batcher
from streamsed.detect.detector import Detector, DetectorStream
from streamsed.detect.frames import Frames
from streamsed.detect.mel import POWER_FLOOR, LogMel
from streamsed.model import runtime
from streamsed.nets.detector import DetectorNet, DetectorShape
from streamsed.nets.weights import with_arrays
from streamsed.timing import HOP_SAMPLES, LOOKAHEAD_FRAMES
from tests import made

# The largest difference in any score, and the mean one.
TOLERANCES = {"fp32": (2e-4, 1e-6), "int8": (0.1, 1e-3)}


@pytest.fixture(scope="module")
def audio():
    """Longer than two windows, so that kept keys are dropped as well as added."""
    parts = (
        (0, made.doorbell()),
        (5, made.smoke_alarm()),
        (14, made.kettle()),
        (20, made.buzzer()),
    )
    return made.room(*parts, length_s=25)[: 80 * HOP_SAMPLES]


@pytest.fixture(scope="module")
def net(model):
    shape, weights = model.base.packed("detector.npz")
    return with_arrays(DetectorNet(DetectorShape(**shape)), weights)


def streamed(detector, audio, hops):
    stream, step = DetectorStream(detector), hops * HOP_SAMPLES
    return Frames.join([stream.step(audio[i : i + step]) for i in range(0, len(audio), step)])


@pytest.mark.parametrize("hops", [1, 7, 32])
@pytest.mark.parametrize("graph", TOLERANCES)
def test_streaming_equals_one_torch_pass_over_the_whole_recording(graph, hops, model, net, audio):
    with torch.no_grad():
        logits, _ = net(torch.from_numpy(LogMel(model.detector.filters)(audio))[None])
    expected = logits[0, LOOKAHEAD_FRAMES:].sigmoid().numpy()
    detector = Detector(model.base, "cpu", fp32=graph == "fp32")
    scores = streamed(detector, audio, hops).scores[LOOKAHEAD_FRAMES:]
    assert expected.max() > 0.9
    largest, mean = TOLERANCES[graph]
    assert np.abs(scores - expected).max() < largest
    assert np.abs(scores - expected).mean() < mean


def test_single_hops_and_longer_pieces_can_follow_each_other(model, audio):
    stream, cuts = DetectorStream(model.detector), np.cumsum([1, 1, 1, 5, 1, 1, 9, 1, 1, 1])
    mixed = Frames.join([stream.step(x) for x in np.split(audio, cuts * HOP_SAMPLES)])
    assert np.abs(mixed.scores - streamed(model.detector, audio, 1).scores).max() < 0.02


def test_audio_older_than_the_window_has_no_effect(model, audio):
    other = audio.copy()
    other[: 8 * HOP_SAMPLES] = 0
    first, second = (streamed(model.detector, x, 8).scores for x in (audio, other))
    assert np.abs(first - second)[40:120].max() > 1e-4
    assert np.abs(first - second)[4 * (8 + 32 + 6) :].max() < 1e-6


def test_log_mel_in_pieces_equals_librosa(model, audio):
    librosa = pytest.importorskip("librosa", reason="needs the train extra")
    audio = audio[: 4 * HOP_SAMPLES]
    log_mel = LogMel(model.detector.filters)
    ours = np.concatenate([log_mel(hop) for hop in audio.reshape(4, -1)])
    power = (
        np.abs(librosa.stft(np.pad(audio, (352, 0)), n_fft=512, hop_length=160, center=False)) ** 2
    )
    assert np.abs(ours - np.log(power.T @ model.detector.filters + POWER_FLOOR)).max() < 0.01


def test_cuda_is_asked_for_first_when_it_is_there(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [runtime.CUDA, runtime.CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    assert runtime.providers("auto") == [(runtime.CUDA, {"device_id": 0}), runtime.CPU]
    assert runtime.providers("cuda:1")[0] == (runtime.CUDA, {"device_id": 1})
    assert runtime.providers("cpu") == [runtime.CPU]


def test_without_cuda_it_falls_back_and_says_so(model, monkeypatch, caplog):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [runtime.CPU])
    assert loaded.load(replace(model.base), "cuda").detector.accelerator == "cpu"
    assert "CUDA is not available" in caplog.text


def test_auto_takes_the_gpu_only_for_work_at_which_it_is_faster(model, monkeypatch):
    def detector(base, accelerator):
        made = Detector(base, "cpu")
        made.accelerator = accelerator
        return made

    monkeypatch.setattr(loaded, "Detector", detector)
    monkeypatch.setattr(loaded, "providers", lambda _: [runtime.CUDA, runtime.CPU])
    monkeypatch.setattr(loaded, "_seconds", lambda x, _: 10 if x.accelerator == "cuda" else 1)
    base = replace(model.base)
    loads = (loaded.Workload(), loaded.Workload(40), loaded.Workload(40, cores=8))
    chosen = [loaded.load(base, "auto", x).detector.accelerator for x in loads]
    assert chosen == ["cpu", "cuda", "cpu"]


def test_streams_that_share_calls_get_the_scores_that_they_get_alone(model, audio, monkeypatch):
    detector, sizes, run = Detector(model.base, "cpu", fp32=True), [], Batcher._run

    def slow_run(batcher, calls):
        sizes.append(len(calls))
        time.sleep(0.002)  # the other streams get their turn, even on a busy machine
        return run(batcher, calls)

    monkeypatch.setattr(Batcher, "_run", slow_run)
    # Shorter ones end early, so their rows go to streams that start later.
    jobs = [(np.roll(audio, i * 9000)[: (6 + i) * HOP_SAMPLES], 1 + i % 2) for i in range(12)]
    alone = [streamed(detector, *job).scores for job in jobs]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda job: streamed(detector, *job).scores, jobs))
    assert max(sizes) > 1
    assert max(np.abs(a - b).max() for a, b in zip(alone, together, strict=True)) < 1e-4


def test_cuda_agrees_with_the_cpu(model, audio):
    if (on_gpu := Detector(model.base, "cuda")).accelerator != "cuda":
        pytest.skip("needs onnxruntime-gpu and a GPU")
    on_cpu = streamed(Detector(model.base, "cpu", fp32=True), audio, 1).scores
    assert np.abs(streamed(on_gpu, audio, 1).scores - on_cpu).max() < 0.01
