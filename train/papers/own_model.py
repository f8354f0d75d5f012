"""Joins a detector trained on label tables to a copy of the shipped model."""

from dataclasses import replace

import numpy as np
import torch

from streamsed.detect.windowed import WINDOWED_GRAPH, WINDOWED_SETTINGS
from streamsed.model.base import BaseModel
from streamsed.nets.export import export
from streamsed.packing import pack
from streamsed.sounds import ANYTHING, DEFAULT_ALERTS, Sound, sound_key
from streamsed.timing import MELS
from train.model_folder import ModelFolder
from train.papers import features
from train.papers.desed import CLIP_STEPS
from train.papers.sed_net import PaperNet
from train.shards import mel_filters


def write(net: PaperNet, sounds: list[str], shipped: BaseModel, folder: ModelFolder) -> None:
    """Its scores replace the shipped ones of the same name, but only raise an alert's."""
    *known, anything = shipped.sounds
    keys = {sound_key(x.name) for x in known}
    added = [Sound(x.lower(), min_frames=4) for x in sounds if sound_key(x) not in keys]
    everything = [*known, *added, anything]
    columns = [[sound_key(x.name) for x in everything].index(sound_key(name)) for name in sounds]
    replaced = [i for i in columns if everything[i].name not in DEFAULT_ALERTS]

    folder.manifest.clear()
    for name in shipped.manifest["files"]:
        folder.write(name, shipped.read(name))
    folder.write(WINDOWED_GRAPH, export(net.cpu(), (torch.zeros(1, CLIP_STEPS, MELS),), ["mel"]))
    settings = {"step_samples": features.STEP_SAMPLES, "added": len(added)}
    settings_file = pack(
        settings,
        filters=mel_filters(features.WINDOW_SAMPLES),
        columns=np.array(columns),
        replaced=np.array(replaced, np.int64),
    )
    folder.write(WINDOWED_SETTINGS, settings_file)

    # The captioner treats a new sound as it does any unknown one, until a caption is corrected.
    phrases, arrays = shipped.packed("vocabulary.npz")
    phrases |= {x.name: phrases[ANYTHING] for x in added}
    rows = np.vstack((arrays["rows"], arrays["rows"][[-1] * len(added)]))
    folder.write("vocabulary.npz", pack(phrases, rows=rows))
    captions, anchors = shipped.packed("anchors.npz")
    anchors["scores"] = np.insert(anchors["scores"], [-1] * len(added), 0, axis=1)
    folder.write("anchors.npz", pack(captions, **anchors))

    quality = shipped.manifest.get("quality", {})
    untouched = [x.name for i, x in enumerate(everything) if i not in columns]
    folder.note_sounds(
        [replace(x, trusted=True) if i in columns else x for i, x in enumerate(everything)]
    )
    folder.note(quality={name: x for name, x in quality.items() if name in untouched})
