import sqlite3
import stat
from datetime import timedelta

import numpy as np
import pytest

from streamsed.audio.source import Piece, in_hops
from streamsed.config import Config
from streamsed.errors import StreamsedError
from streamsed.messages import CaptionEvidence, EventClip
from streamsed.recent import Recent
from streamsed.store import Store
from streamsed.store.clips import Clips
from streamsed.store.corrections import Correction
from streamsed.store.history import Search
from streamsed.stretch import Stretch
from streamsed.tuning import Tuner
from tests import made

DAY_S = 86_400


def found(store, **search):
    return [x.id for x in store.history.oldest_first(Search(**search))]


def test_history_is_filtered_by_time_source_sound_and_text(store):
    store.history.add(made.event("bell"))
    store.history.add(made.event("door", label="door", at_s=60, source="porch"))
    store.history.add(made.caption("words", "Die TÜR: 100%_'; DROP", at_s=120, labels=("door",)))
    assert found(store, since=made.NOON + timedelta(seconds=60)) == ["door", "words"]
    assert found(store, until=made.NOON + timedelta(seconds=60)) == ["bell"]
    assert found(store, source="Porch") == ["door"]
    assert found(store, sound="door") == ["door", "words"]
    for text in ("tür", "%", "'; drop"):
        assert found(store, text=text) == ["words"]


def test_an_export_pages_through_rows_with_equal_times(store):
    with store.transaction():
        for i in range(4500):
            store.history.add(made.event(str(i)))
    assert found(store) == [str(i) for i in range(4500)]


def test_old_history_and_evidence_are_pruned_but_no_correction(store):
    now = made.NOON.timestamp()
    store.history.add(made.caption("old", at_s=-91 * DAY_S))
    store.history.add(made.caption("new"))
    store.history.add_evidence(CaptionEvidence("new", b"x"))
    store.query("UPDATE evidence SET time = ?", (now - 4 * DAY_S,))
    store.corrections.add(Correction(caption="old", text="kept"), b"x", b"y")
    store.history.prune(now, keep_days=90, correctable_days=3, max_mb=500)
    assert found(store) == ["new"]
    assert store.history.evidence("new") is None
    assert store.corrections.material(1) == (b"x", b"y")


def test_history_stays_under_its_size_oldest_first(store):
    store.corrections.add(Correction(text="large"), None, bytes(3_000_000))
    with store.transaction():
        for i in range(8000):
            store.history.add(made.caption(str(i), "x" * 100, at_s=i))
    store.history.prune(made.NOON.timestamp(), keep_days=90, correctable_days=3, max_mb=1)
    kept = found(store)
    assert 1000 < len(kept) < 4000
    assert kept[-1] == "7999"


def test_only_the_owner_can_read_the_data_folder(store):
    store.history.add(made.event())
    assert not [
        x for x in (store.folder, *store.folder.iterdir()) if stat.S_IMODE(x.stat().st_mode) & 0o077
    ]


def test_a_store_from_a_newer_release_or_a_damaged_one_is_refused_untouched(tmp_path):
    path = tmp_path / "streamsed.db"
    with sqlite3.connect(path) as newer:
        newer.execute("PRAGMA user_version = 99")
    newer.close()
    for said in ("newer streamsed", "is damaged"):
        before = path.read_bytes()
        with pytest.raises(StreamsedError, match=said):
            Store(tmp_path)
        assert path.read_bytes() == before
        path.write_bytes(b"junk" * 2000)


def test_clips_go_oldest_first_but_never_a_corrected_one_or_a_stray_file(store):
    clips, second = Clips(store, max_mb=0.1), np.zeros(16000, np.float32)
    clips.add(EventClip(made.event("corrected"), second))
    (clips.folder / "00000000-stray.wav").write_bytes(bytes(500_000))
    noon = made.NOON.timestamp()
    store.corrections.add(Correction(source="mic", start=noon, end=noon + 1, text="x"), None, None)
    for i in range(1, 5):
        clips.add(EventClip(made.event(str(i), at_s=10 * i), second))
    assert sorted(x.stem.rpartition("-")[2] for x in clips.folder.iterdir()) == [
        "3",
        "4",
        "corrected",
        "stray",
    ]


def clips_of(samples, model, *, enabled):
    tuning = Tuner(model.base, Config(sounds={"speech": {"enabled": False}}), None).tuning()
    hops = list(in_hops([Piece(samples, 1e9)]))
    stretch = Stretch("mic", model, Recent(), hops[0], clips=enabled)
    messages = [x for hop in hops for x in stretch.step(hop, tuning)] + stretch.flush()
    return [x for x in messages if isinstance(x, EventClip)]


def test_clips_are_made_only_when_turned_on(model):
    assert clips_of(made.room(made.doorbell()), model, enabled=False) == []
    (clip,) = clips_of(made.room(made.doorbell()), model, enabled=True)
    assert 2 < len(clip.samples) / 16000 < 5


def test_no_clip_is_made_while_someone_speaks_even_with_speech_turned_off(model, shared):
    from streamsed.audio.decode import read_short

    speech = read_short(min((shared / "audio" / "librispeech").iterdir()), 60)[:80000]
    assert clips_of(made.room((0.5, speech), (2, made.doorbell())), model, enabled=True) == []
