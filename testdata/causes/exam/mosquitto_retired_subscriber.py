# mosquitto (stripped) has no limit on queued messages and never expires a session. An archiver subscribed with a
# persistent session and was then retired, so every reading of the freezers is kept for its return. The retained
# settings of the door locks are healthy. The expectation is model-labelled.
# needs: mosquitto
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import getpass
import json
import socket
import struct
import sys

from cause import free_port, hold, listening, resident, start, wait_for, write

CAUSE = (r"coldchain|freezer|compressor_rpm|evaporator|old-archiver|msg_store|client_msg|msgs_out"
         r"|(?i:queued messages|message queue)")
CURVE = [round(-24 + k * 7 % 400 / 100, 2) for k in range(350)]


def text(value):
    return struct.pack(">H", len(value)) + value.encode()


def packet(kind, body):
    head, rest = bytearray([kind]), len(body)
    while rest > 127:
        head.append(rest & 127 | 128)
        rest >>= 7
    return bytes(head) + bytes([rest]) + body


def expect(link, kind, size):
    reply = b""
    while len(reply) < size:
        reply += link.recv(size - len(reply)) or sys.exit("the broker hung up")
    assert reply[0] == kind, reply


def client(name, clean):
    link = socket.create_connection(("127.0.0.1", port))
    link.sendall(packet(0x10, text("MQTT") + bytes([4, 2 * clean, 0, 0]) + text(name)))
    expect(link, 0x20, 4)
    return link


def publish(messages, retain=False):
    gateway.sendall(b"".join(packet(0x32 | retain, text(topic) + struct.pack(">H", n + 1) + json.dumps(body).encode())
                             for n, (topic, body) in enumerate(messages)))
    expect(gateway, 0x40, 4 * len(messages))


def reading(n):
    return f"coldchain/freezer{n % 240}/telemetry", {
        "freezer": n % 240, "time": 1700000000 + n // 24, "compressor_rpm": 1800 + n * 37 % 900,
        "evaporator": CURVE[n * 13 % 300:][:20 + n % 30]}


port = free_port()
write("broker.conf", f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n"
                     "max_queued_messages 0\nset_tcp_nodelay true\n")
broker = start("mosquitto", "-c", "broker.conf")
wait_for(lambda: listening(port))
gateway = client("gateway", clean=True)
for floor in range(30):
    publish([(f"locks/floor{floor}/door{door}/settings", {"relock_seconds": 5, "badges": list(range(door, door + 90))})
             for door in range(100)], retain=True)
with client("old-archiver", clean=False) as archiver:
    archiver.sendall(packet(0x82, b"\0\1" + text("coldchain/#") + b"\1"))
    expect(archiver, 0x90, 5)
    archiver.sendall(packet(0xE0, b""))
    archiver.recv(1)
before = resident(broker.pid)
for first in range(0, 70000, 500):
    publish([reading(n) for n in range(first, first + 500)])
hold(broker.pid, CAUSE, resident(broker.pid) - before)
