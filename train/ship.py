"""From a detector's checkpoint to every file of the shipped model."""

import logging
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.audio.effects import gain
from streamsed.caption.vocabulary import LONGEST_PIECES, Vocabulary
from streamsed.detect.detector import FP32_GRAPH, INT8_GRAPH
from streamsed.detect.frames import Frames
from streamsed.detect.mel import LogMel
from streamsed.detect.signature import ACTIVE, signatures
from streamsed.hearing import Hearing
from streamsed.loaded import LoadedModel
from streamsed.nets.export import export_captioner, export_detector
from streamsed.nets.quantise import quantise
from streamsed.nets.weights import to_arrays, with_arrays
from streamsed.packing import pack
from streamsed.timing import HOP_FRAMES, LOOKAHEAD_FRAMES, MELS, WINDOW_HOPS
from train import calibrate, caption_data, fit_captioner, fit_signature, phrases
from train.fit_detector import load_student
from train.heads import head_weights, teacher_precisions
from train.model_folder import ModelFolder
from train.scenes import Scene, SceneMaker
from train.shards import mel_filters
from train.workspace import Workspace

log = logging.getLogger(__name__)

_ANCHOR_HOPS = 32_000
_ANCHOR_CAPTIONS = 256


def ship(work: Workspace, folder: ModelFolder, effort: float, seed: int) -> None:
    """`effort` scales the number of scenes and steps."""
    rng = np.random.default_rng(seed)
    folder.manifest.clear()
    for stage in (ship_detector, ship_signature, ship_captioner):
        log.info("%s", stage.__doc__)
        stage(work, folder, effort, rng)


def ship_detector(work: Workspace, folder: ModelFolder, effort: float, rng: Generator) -> None:
    """Calibrating and exporting the detector."""
    mix = head_weights(work.teacher, teacher_precisions(work.teacher, work.corpus))
    net = load_student(work.checkpoint)[0].detector(mix)
    maker = SceneMaker(work.corpus, work.corpus.split("val"), rng)
    scenes = (maker.scene(other_share=0.4) for _ in range(int(1500 * effort)))
    sounds = calibrate.calibrate(net, *calibrate.scene_peaks(net, scenes))
    weights = to_arrays(net)
    single, batched, state = export_detector(with_arrays(net, weights))
    folder.write("detector.npz", pack(asdict(net.shape), **weights))
    folder.write(FP32_GRAPH, batched)
    windows = (maker.scene().heard * gain(rng.uniform(-35, 22)) for _ in range(200))
    mels = (LogMel(mel_filters())(window).reshape(1, WINDOW_HOPS, -1, MELS) for window in windows)
    folder.write(INT8_GRAPH, quantise(single, (state | {"mel": mel} for mel in mels)))
    folder.write("stream.npz", pack({}, mel_filters=mel_filters(), **state))
    folder.note_sounds(sounds)


def ship_signature(work: Workspace, folder: ModelFolder, effort: float, rng: Generator) -> None:
    """Fitting the signature."""
    detector = folder.loaded().detector
    things = fit_signature.heard_things(work.corpus, detector, int(2000 * effort), rng)
    folder.write("signature.npz", pack({}, projection=fit_signature.fit(things)))


def ship_captioner(work: Workspace, folder: ModelFolder, effort: float, rng: Generator) -> None:
    """Training the captioner and choosing the anchors."""
    model = folder.loaded()
    examples, anchors = [], []
    for scene in _scenes(work, int(3500 * effort), rng):
        frames = model.detector.score(scene.heard)
        for span in Hearing(model).finish(frames).spans:
            examples.append(caption_data.example(span, scene, model.detector.filters, rng))
        anchors += _anchors(model, frames, scene)
    # A home is mostly talk, music and the hum of machines, on which no taught sound may fire.
    maker = SceneMaker(work.corpus, work.corpus.training_clips(), rng)
    for scene in (maker.ordinary() for _ in range(int(900 * effort))):
        anchors += _anchors(model, model.detector.score(scene.heard), scene)
    known = [example for example in examples if example]
    log.info("%d captions", len(known))

    texts, sounds = phrases.by_sound(), [sound.name for sound in model.base.sounds]
    net, rows = fit_captioner.fit(known, texts, sounds, int(2000 * effort), rng)
    weights = to_arrays(net)
    folder.write("captioner.npz", pack({}, **weights))
    folder.write("captioner.onnx", export_captioner(with_arrays(net, weights)))
    folder.write("vocabulary.npz", pack(texts, rows=rows))

    vocabulary = Vocabulary(texts, sounds, ())
    captions = [fit_captioner.captioned(x, vocabulary, {}) for x in known[:_ANCHOR_CAPTIONS]]
    kept = rng.permutation(len(anchors))[:_ANCHOR_HOPS]
    folder.write(
        "anchors.npz",
        pack(
            [{"labels": x.labels, "rows": x.rows[: LONGEST_PIECES - 2]} for x in captions],
            facts=np.array([x.facts for x in captions], np.float16),
            features=np.array([x.features for x in captions], np.float16),
            signatures=np.array(
                [(anchors[i][0] / np.abs(anchors[i][0]).max() * 127).round() for i in kept], np.int8
            ),
            # The detector's score for each sound that really was there, in percent.
            scores=np.array([anchors[i][1] * 100 for i in kept], np.uint8),
        ),
    )


def _anchors(model: LoadedModel, frames: Frames, scene: Scene) -> list[tuple[Floats, Floats]]:
    """Each hop in which something happens: its signature, and the scores of what was there."""
    scores = frames.hop_scores()
    present = np.pad(scene.present, ((LOOKAHEAD_FRAMES, HOP_FRAMES - LOOKAHEAD_FRAMES), (0, 0)))
    present = present.reshape(-1, HOP_FRAMES, present.shape[1]).max(axis=1)
    active = scores[:, -1] >= ACTIVE
    return list(
        zip(signatures(frames, model.projection)[active], (scores * present)[active], strict=True)
    )


def _scenes(work: Workspace, count: int, rng: Generator) -> Iterator[Scene]:
    """Half are made of `val` clips, on which the detector errs more as it will in a home."""
    splits = (work.corpus.training_clips(), work.corpus.split("val"))
    makers = [SceneMaker(work.corpus, clips, rng) for clips in splits]
    return (makers[i % 2].scene(other_share=0.3) for i in range(count))
