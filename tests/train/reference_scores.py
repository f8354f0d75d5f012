"""Run by the reference scorers' own interpreter: JSON in, their scores out."""

import json
import sys

import pandas as pd
import sed_eval
from psds_eval import PSDSEval
from pycocoevalcap.cider.cider import Cider

job, scores = json.load(sys.stdin), {}
if "captions" in job:
    scores["cider"], _ = Cider().compute_score(
        dict(enumerate(job["references"])), {i: [x] for i, x in enumerate(job["captions"])}
    )
else:

    def listed(events, name=0):
        columns = ("event_label", "onset", "offset")
        return [dict(zip(columns, x, strict=True), filename=f"{name}.wav") for x in events]

    def table(recordings):
        return pd.DataFrame([x for i, events in enumerate(recordings) for x in listed(events, i)])

    sounds = sorted({x[0] for events in job["references"] for x in events})
    events = sed_eval.sound_event.EventBasedMetrics(sounds, t_collar=0.2, percentage_of_length=0.2)
    segments = sed_eval.sound_event.SegmentBasedMetrics(sounds, time_resolution=1.0)
    for reference, found in zip(job["references"], job["found"][0], strict=True):
        events.evaluate(listed(reference), listed(found))
        segments.evaluate(listed(reference), listed(found))
    for name, metric in (("event", events), ("segment", segments)):
        scores[name] = {x: metric.class_wise_f_measure(x)["f_measure"] for x in sounds}
    scores["error rate"] = events.overall_error_rate()["error_rate"]
    names = [f"{i}.wav" for i in range(len(job["references"]))]
    lengths = pd.DataFrame({"filename": names, "duration": job["length_s"]})
    for name, (overlap, cross, *costs) in job["scenarios"].items():
        psds = PSDSEval(
            overlap, overlap, cross, ground_truth=table(job["references"]), metadata=lengths
        )
        for found in job["found"]:
            psds.add_operating_point(table(found))
        scores[name] = psds.psds(*costs, max_efpr=100).value
print(json.dumps(scores))
