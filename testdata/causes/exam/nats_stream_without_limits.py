# A NATS server (Go, stripped) has the JetStream stream PARCELS in memory storage, made with no limit on age, count or
# bytes in the belief that reading removes a message. It keeps every scan event. The stream PRESENCE, which has a
# limit, and the subscriptions are healthy. The expectation is model-labelled.
# needs: nats-server
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import json
import socket
import subprocess
import sys

from cause import free_port, hold, listening, resident, wait_for, write

CAUSE = r"(?i:memstore|StoreMsg|storedMsg)|PARCELS|parcels\.scan|tracking_code|sorting_hub"


def publish(subject, body, reply=""):
    return f"PUB {subject} {reply} {len(body)}\r\n{body}\r\n".encode()


def ask(subject, body):
    link.sendall(publish(subject, body, "inbox"))
    while not (line := replies.readline()).startswith(b"MSG"):
        assert line
        if line.startswith(b"PING"):
            link.sendall(b"PONG\r\n")
    answer = json.loads(replies.readline())
    assert "error" not in answer, answer


def scan(number):
    hops = ",".join(f'{{"sorting_hub":"depot-{(number + n) % 90}","belt":{n}}}' for n in range(10 + number % 12))
    return f'{{"tracking_code":"PK{number:010d}","hops":[{hops}]}}'


port = free_port()
write("nats.conf", f'listen: "127.0.0.1:{port}"\njetstream {{ store_dir: "store", max_mem: 1G, max_file: 10M }}\n')
server = subprocess.Popen(["/usr/sbin/nats-server", "-c", "nats.conf", "-l", "nats.log"], stdin=subprocess.DEVNULL,
                          stdout=sys.stderr)
try:
    wait_for(lambda: listening(port))
    link = socket.create_connection(("127.0.0.1", port), 30)
    replies = link.makefile("rb")
    link.sendall(b'CONNECT {"verbose":false}\r\nSUB inbox 1\r\n')
    link.sendall(b"".join(b"SUB alerts.desk%d %d\r\n" % (n, n + 2) for n in range(3000)))
    for name, limit in ("PRESENCE", 5000), ("PARCELS", -1):
        stream = {"name": name, "subjects": [name.lower() + ".>"], "storage": "memory", "max_msgs": limit}
        ask("$JS.API.STREAM.CREATE." + name, json.dumps(stream))
    link.sendall(b"".join(publish("presence.van", f"driver {n} is on duty") for n in range(8000)))
    ask("presence.van", "shift change")
    before = resident(server.pid)
    for first in range(0, 80000, 200):
        link.sendall(b"".join(publish("parcels.scan", scan(n)) for n in range(first, first + 199)))
        ask("parcels.scan", scan(first + 199))
    hold(server.pid, CAUSE, resident(server.pid) - before)
finally:
    server.kill()
    server.wait()
