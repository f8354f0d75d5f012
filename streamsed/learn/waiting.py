"""Sees a change through to a live version, whether or not a node is running."""

import time

from streamsed.config import Config
from streamsed.control import Control
from streamsed.errors import StreamsedError
from streamsed.learn.supervisor import LearnerProcess, has_work
from streamsed.model.base import BaseModel
from streamsed.store import Store

_PATIENCE_S = 180


def wait_until_learned(store: Store, base: BaseModel, config: Config) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while store.corrections.in_state("queued", "learning") or has_work(store, base.id):
        if not store.node_is_running():
            Control(store, base).hand_over_audio()
            with LearnerProcess(store, base, config.accelerator, config.alerts) as learner:
                learner.catch_up()
        elif time.monotonic() < deadline:
            time.sleep(0.05)
        else:
            raise StreamsedError(
                "The change is stored, but the running node has not learned it yet. "
                "`streamsed model list` shows when it has."
            )
    store.wait_for_node()
