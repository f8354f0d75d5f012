import json
import shutil
import zlib

import numpy as np
import pytest

from streamsed.audio.synth import repeat, tone
from streamsed.commands import Correct, Forget, Rollback, Withdraw
from streamsed.control import Control
from streamsed.errors import StreamsedError
from streamsed.loaded import load
from streamsed.model.base import base_model
from streamsed.packing import pack
from streamsed.store.versions import KEPT_VERSIONS
from tests import made


@pytest.mark.parametrize("words", ["水壶响了", "[red]=SUM(A1) --> İß", "الغلاية تصفر", "x" * 500])
def test_any_words_come_back_for_that_sound_and_no_other(home, words):
    before = home.hears(made.doorbell())
    assert home.correct(made.kettle(), text=words).state == "live"
    assert words in home.hears(made.kettle())[1].split(" | ")
    assert home.hears(made.doorbell()) == before


def test_taught_words_take_their_place_among_other_sounds(home):
    home.correct(made.washer_tune(), text="the washer is done")
    _, text = home.hears((1, made.washer_tune()), (3.6, made.doorbell()))
    assert "the washer is done, then the doorbell rings" in text


def test_two_finer_kinds_are_told_apart_and_both_still_raise_their_parent(home):
    bells = {"front door bell": made.doorbell(659), "back door bell": made.doorbell(880)}
    for name, bell in bells.items():
        home.correct(bell, sound=name)
    for name, bell in bells.items():
        events, text = home.hears(bell)
        assert events == {name, "doorbell"}
        assert text == name


def test_the_later_correction_of_one_caption_stands(home):
    caption = home.play(made.kettle())[0].id
    first = home.do(Correct(id=caption, text="first words", sound="first"))
    home.do(Correct(id=caption, text="second words"))
    events, text = home.hears(made.kettle())
    assert "second words" in text
    assert "first" not in text + "".join(events)
    assert home.store.corrections.get(first.id).state == "withdrawn"


def test_correcting_another_take_rewords_the_sound(home):
    home.correct(made.washer_tune(), text="first words", sound="washer")
    home.correct(made.washer_tune(), seed=1, text="second words")
    events, text = home.hears(made.washer_tune())
    assert "washer" in events
    assert set(text.split(" | ")) == {"second words"}


def test_a_caption_can_be_corrected_after_its_audio_has_gone_until_it_expires(home, model):
    old, new = (home.play(sound)[-1].id for sound in (made.buzzer(), made.washer_tune()))
    home.control = Control(home.store, model.base)
    assert home.do(Correct(id=new, text="the washer")).state == "live"
    assert "the washer" in home.hears(made.washer_tune())[1]
    home.store.query("DELETE FROM evidence")
    with pytest.raises(StreamsedError, match="expired"):
        home.do(Correct(id=old, text="too late"))


def test_not_there_stops_a_false_alarm_and_keeps_the_real_sound(home):
    assert "beep" in home.hears(made.washer_tune())[0]
    assert home.correct(made.washer_tune(), absent="beep").state == "live"
    assert "beep" not in home.hears(made.washer_tune())[0]
    assert "beep" in home.hears(made.oven_timer())[0]


@pytest.mark.parametrize("hz", [2900, 3150, 3500])
def test_no_correction_can_deafen_the_smoke_alarm(home, hz):
    alarm = repeat(repeat(tone(hz, 0.5), 3, 1), 2, 4)
    caption = next(x for x in home.play(alarm) if "smoke_alarm" in x.labels)
    outcome = home.do(Correct(id=caption.id, absent="smoke_alarm"))
    assert outcome.state == "rejected"
    assert "real smoke alarm" in outcome.reason
    assert home.store.versions.live_number() == 0
    home.do(Correct(id=caption.id, text="just the toaster", sound="toaster"))
    assert "smoke_alarm" in home.hears(alarm)[0]


def test_a_homes_own_odd_doorbell_can_be_taught_and_then_cannot_be_denied(home):
    assert "doorbell" not in home.hears(made.buzzer())[0]
    home.teach("Door Bell", made.room(made.buzzer()))
    assert "doorbell" in home.hears(made.buzzer())[0]
    caption = next(x for x in home.play(made.buzzer(), seed=3) if "doorbell" in x.labels)
    assert home.do(Correct(id=caption.id, absent="doorbell")).state == "rejected"
    assert "doorbell" in home.hears(made.buzzer())[0]


def test_withdrawing_and_forgetting_rebuild_the_model_and_delete_the_audio(home):
    untaught = home.hears(made.kettle())
    kettle = home.correct(made.kettle(), sound="kettle")
    washer, _ = home.teach("washer", *(made.room(made.washer_tune(), seed=i) for i in (0, 1)))
    home.do(Withdraw(id=kettle.caption))
    assert home.hears(made.kettle()) == untaught
    assert "washer" in home.hears(made.washer_tune())[0]
    home.do(Forget(sound="WASHER"))
    assert home.store.versions.live().lessons == ()
    assert home.store.corrections.material(washer.id) == (None, None)
    home.do(Rollback(version=2))
    assert home.store.versions.live().lessons == (), "a rollback must not bring back what is gone"


def test_a_rollback_lasts_through_later_learning_and_can_be_undone(home):
    home.correct(made.kettle(), sound="kettle")
    home.correct(made.buzzer(), sound="buzzer")
    home.do(Rollback())
    home.correct(made.washer_tune(), sound="washer")
    assert [x.name for x in home.store.versions.live().lessons] == ["kettle", "washer"]
    home.do(Rollback(version=2))
    assert "buzzer" in home.hears(made.buzzer())[0]
    assert "washer" not in home.hears(made.washer_tune())[0]


def test_old_versions_are_pruned(home):
    caption = home.play(made.oven_timer())[0].id
    for i in range(KEPT_VERSIONS + 2):
        home.do(Correct(id=caption, text=f"words {i}"))
    assert [x.number for x in home.store.versions.entries()] == list(range(3, KEPT_VERSIONS + 3))


def test_what_cannot_be_learned_gets_a_reason_and_changes_nothing(home):
    home.teach("washer", made.room(made.washer_tune()))
    attempts = {
        "is silent": ("hush", np.zeros(32000, np.float32)),
        "cannot be told apart from 'washer'": ("dryer", made.room(made.washer_tune(), seed=1)),
        "is taken by a built-in sound": ("toilet flush", made.room(made.oven_timer())),
    }
    for reason, (name, recording) in attempts.items():
        (outcome,) = home.teach(name, recording)
        assert outcome.state == "rejected"
        assert reason in outcome.reason
    assert home.store.versions.live_number() == 1


def test_new_base_weights_rebuild_the_model_from_the_corrections(home, home_on, model, tmp_path):
    home.correct(made.kettle(), sound="kettle", text="the kettle whistles")
    caption = home.play(made.buzzer())[0].id
    home.control = Control(home.store, model.base)
    without_audio = home.do(Correct(id=caption, text="the intercom"))

    # A release whose signatures lie in another space, so that the old heads mean nothing.
    release = shutil.copytree(model.base.folder, tmp_path / "release")
    manifest = json.loads((release / "model.json").read_text())
    order = np.random.default_rng(0).permutation(model.projection.shape[1])
    for file, name in (("signature.npz", "projection"), ("anchors.npz", "signatures")):
        facts, arrays = model.base.packed(file)
        content = pack(facts, **arrays | {name: arrays[name][:, order]})
        (release / file).write_bytes(content)
        manifest["files"][file] = zlib.crc32(content)
    (release / "model.json").write_text(json.dumps(manifest))

    upgraded = home_on(load(base_model(release)), home.store)
    assert upgraded.tuning().version.number == 0
    upgraded.learner.catch_up()
    events, text = upgraded.hears(made.kettle())
    assert "kettle" in events
    assert "the kettle whistles" in text
    kept = home.store.corrections.get(without_audio.id)
    assert (kept.state, kept.text) == ("stale", "the intercom")
    assert "Make the sound again" in kept.reason
