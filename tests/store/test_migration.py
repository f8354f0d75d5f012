"""What a released streamsed stored must open whole in this one. Add a file for each format."""

import shutil
from pathlib import Path

import pytest

import streamsed
from streamsed.store import Store, database
from streamsed.store.history import Search
from streamsed.store.schema import MIGRATIONS
from tests import made

STORES = Path(__file__).parent / "formats"


def copied(number, tmp_path):
    (tmp_path / "old").mkdir()
    shutil.copy(STORES / f"{number}.db", tmp_path / "old" / "streamsed.db")
    return tmp_path / "old"


@pytest.mark.parametrize("number", range(1, len(MIGRATIONS) + 1))
def test_a_store_of_each_format_opens_whole_and_its_model_is_rebuilt(number, tmp_path, model):
    folder = copied(number, tmp_path)
    with Store(folder) as store:
        assert [x.id for x in store.history.oldest_first(Search())] == ["e1", "c1"]
        assert [x.id for x in store.outbox.waiting()] == ["e1"]
        assert store.choices.sound_settings()[""]["dog"].threshold == 0.3
        assert [x.summary for x in store.corrections.in_state("live")] == [
            "washer, “the washer is done”"
        ]
        assert store.versions.live().base_id != model.base.id, "it was learned on earlier weights"
    result = streamsed.analyze(made.room(made.washer_tune(), seed=5), 16000, data_dir=folder)
    assert "washer" in [event.label for event in result.events]
    assert "the washer is done" in [caption.text for caption in result.captions]


def test_a_migration_that_fails_leaves_the_store_as_it_was(tmp_path, monkeypatch):
    folder = copied(len(MIGRATIONS), tmp_path)
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, ("DELETE FROM history", "nonsense")])
    with pytest.raises(streamsed.StreamsedError):
        Store(folder)
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, ("ALTER TABLE history ADD extra",)])
    with Store(folder) as store:
        assert store.query("PRAGMA user_version")[0][0] == len(MIGRATIONS) + 1
        assert len(store.query("SELECT extra FROM history")) == 2
