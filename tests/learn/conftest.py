import pytest

from streamsed.analysis import hear
from streamsed.audio.source import Piece, in_hops
from streamsed.commands import Correct, Teach
from streamsed.config import Config
from streamsed.control import Control
from streamsed.learn.learner import Learner
from streamsed.learn.lwf import Recipe
from streamsed.messages import Caption, CaptionEvidence
from streamsed.recent import Recent
from streamsed.stretch import Stretch
from streamsed.tuning import Tuner
from tests import made


class Home:
    """Store, control and learner in one process. tests/system runs them as users do."""

    def __init__(self, model, store):
        self.model, self.store, self.recent = model, store, Recent()
        self.control = Control(store, model.base, self.recent, ["mic"])
        self.learner = Learner(store, model, Recipe(), ())

    def tuning(self):
        return Tuner(self.model.base, Config(), self.store).tuning("mic")

    def play(self, *parts, seed=0):
        """The live captions of a sound, saved as a node saves them."""
        audio = made.room(*parts, seed=seed)
        hops, tuning = list(in_hops([Piece(audio, 1e9)])), self.tuning()
        stretch = Stretch("mic", self.model, self.recent, hops[0], clips=False)
        messages = [x for hop in hops for x in stretch.step(hop, tuning)] + stretch.flush()
        for message in messages:
            if isinstance(message, Caption):
                self.store.history.add(message)
            elif isinstance(message, CaptionEvidence):
                self.store.history.add_evidence(message)
        return [x for x in messages if isinstance(x, Caption)]

    def do(self, command):
        added = self.control.do(command)
        self.control.hand_over_audio()
        self.learner.catch_up()
        return self.store.corrections.get(added[0]) if added else None

    def correct(self, audio, seed=0, **fields):
        return self.do(Correct(id=self.play(audio, seed=seed)[0].id, **fields))

    def teach(self, name, *recordings, text=None):
        added = self.control.teach(Teach(sound=name, text=text), recordings)
        self.learner.catch_up()
        return [self.store.corrections.get(number) for number in added]

    def hears(self, *parts, seed=99):
        """The events and all the captions' text, for a take that nothing was taught with."""
        result = hear(self.model, self.tuning(), [made.room(*parts, seed=seed)])
        return {x.label for x in result.events}, " | ".join(x.text for x in result.captions)


@pytest.fixture
def home(model, store):
    return Home(model, store)


@pytest.fixture
def home_on():
    return Home
