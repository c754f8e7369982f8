"""From the lines of a raw log to its oddest jobs, with reasons. Needs pandas."""

import random

import pandas as pd

import mergeforest

rng = random.Random(1)


def job():
    """The messages of a made-up backup job."""
    return [
        f"accepted request from 10.0.0.{rng.randrange(255)}",
        f"locked volume v{rng.randrange(99)}",
        *(f"copied {rng.randrange(9999)} bytes to disk" for _ in range(rng.randint(1, 6))),
        f"verified checksum {rng.getrandbits(32)}",
        f"released lock after {rng.randrange(999)} ms",
    ]


jobs = [job() for _ in range(600)]
del jobs[520][-2]  # This one never verifies its copy,
jobs[570].append(jobs[570].pop(2))  # and this one copies without the lock.
log = [f"job-{number} {message}" for number, one in enumerate(jobs) for message in one]

events = pd.DataFrame([line.split(" ", 1) for line in log], columns=["job", "message"])
is_past = events["job"].isin(events["job"].unique()[:500])
past, today = events[is_past], events[~is_past]
# The template of each message is its symbol.
detector = mergeforest.Detector(id_column="job", template_column="message").fit(past)
ranked = pd.DataFrame(
    {"p_value": detector.p_values(today), "reason": detector.explain(today)},
    index=detector.ids(today),
).sort_values("p_value")
for name, (p_value, reason) in ranked.head(3).iterrows():
    print(f"{name}  p={p_value:.5f}  {reason}")
