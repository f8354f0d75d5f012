"""The learner process. Each line on its input asks it to catch up; it answers with one line."""

import json
import os
import queue
import sys
import threading
from pathlib import Path

from streamsed.errors import StreamsedError


def _read_requests(requests: "queue.Queue[None]") -> None:
    while os.read(0, 1):
        requests.put(None)
    # Its parent has gone. Every change is one transaction, so stopping here loses nothing.
    os._exit(0)


def main(data_dir: str, model_dir: str, accelerator: str, recipe: str, *alerts: str) -> None:
    requests: queue.Queue[None] = queue.Queue()
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # listening comes first

    import torch

    from streamsed.learn.learner import Learner
    from streamsed.learn.lwf import RECIPES
    from streamsed.loaded import load
    from streamsed.model.base import base_model
    from streamsed.store import Store

    torch.set_num_threads(1)
    try:
        with Store(Path(data_dir)) as store:
            model = load(base_model(Path(model_dir)), accelerator)
            learner = Learner(store, model, RECIPES[recipe], alerts)
            while True:
                requests.get()
                with store.lock("learner"):
                    learner.catch_up()
                print(json.dumps(None), flush=True)
    except StreamsedError as error:
        print(json.dumps(str(error)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
