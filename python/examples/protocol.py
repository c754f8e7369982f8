"""Learns a protocol from sessions with a server, and finds where a new version departs from it."""

import random

import mergeforest

rng = random.Random(1)


def serve(requests, *, quit_logs_out=True):
    """The replies of a made-up file server."""
    state, replies = "start", []
    for request in requests:
        if request == "USER":
            state, reply = "named", 331
        elif request == "PASS":
            state, reply = ("in", 230) if state == "named" else (state, 503)
        elif request == "LIST":
            reply = 150 if state == "in" else 530
        else:
            state, reply = "start" if quit_logs_out else state, 221
        replies.append(reply)
    return replies


inputs = [rng.choices(["USER", "PASS", "LIST", "QUIT"], k=8) for _ in range(200)]
model = mergeforest.Transducer(effort=0.2).fit(inputs, [serve(session) for session in inputs])
print(*model.findings_, sep="\n")
for source, request, target, _, reply in model.representative_.transitions:
    print(f"{source} --{request}/{reply}--> {target}")

session = ["USER", "PASS", "QUIT", "LIST"]
replies = serve(session, quit_logs_out=False)
[step] = model.deviations([session], [replies])
[expected] = model.predict([session])
print(f"the new version answers {session[: step + 1]} with {replies[step]}, not {expected[step]}")
