"""Lets `mergeforest probe` test the logins, transactions and subscriptions of a Redis server.

    python3 redis_adapter.py PORT PASSWORD

It reads an input on each line, and answers with one word. An empty line starts a new connection.
It overwrites the key `mergeforest-probe`, so give it a server of its own.
"""

import socket
import sys
from typing import BinaryIO

PORT, PASSWORD, KEY = int(sys.argv[1]), sys.argv[2], "mergeforest-probe"

# Any other input is a command without arguments, such as MULTI or PING.
COMMANDS = {
    "AUTH": f"AUTH {PASSWORD}",
    "AUTHBAD": f"AUTH not-{PASSWORD}",
    "WATCH": f"WATCH {KEY}",
    "SUB": "SUBSCRIBE news",
    "UNSUB": "UNSUBSCRIBE news",
}


def connect() -> BinaryIO:
    with socket.create_connection(("127.0.0.1", PORT)) as connection:
        return connection.makefile("rwb")


def reply(server: BinaryIO, command: str = "") -> str:
    """One word for a reply. Numbers and messages are left out, since the model must be finite."""
    line = server.readline().decode().strip()
    kind, rest = line[0], line[1:]
    if kind in "$*" and rest == "-1":
        return "nil"
    if kind == "$":
        return server.read(int(rest) + 2).decode().strip()
    if kind == "*":
        items = [reply(server) for _ in range(int(rest))]
        # A message to a subscriber starts with its kind.
        return "array" if command == "EXEC" else items[0]
    return rest.split()[0]


def send(server: BinaryIO, command: str) -> str:
    server.write(f"{command}\r\n".encode())
    server.flush()
    return reply(server, command)


client, other = connect(), connect()
send(other, COMMANDS["AUTH"])
for request in map(str.strip, sys.stdin):
    if not request:
        client.close()
        client, answer = connect(), "ready"
    elif request == "OTHERSET":
        # Another client changes the key, which this one learns only if it watches it.
        send(other, f"SET {KEY} 1")
        answer = "none"
    else:
        answer = send(client, COMMANDS.get(request, request))
    print(answer, flush=True)
