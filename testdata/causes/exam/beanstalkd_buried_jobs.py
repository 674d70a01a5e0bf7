# A worker buries every job that it cannot handle and nobody kicks or deletes them, so beanstalkd (stripped) keeps
# them all on the buried list of the tube webhooks. Delayed reminders in another tube are the decoy.
# needs: beanstalkd
# run: exec python3 -B "$SRC"
"""The size is the growth of anonymous memory while the jobs are buried."""
import socket
import subprocess
import sys

from cause import hold, resident, wait_for

CAUSE = r"webhooks|\bburied\b|deliver_to"


def exchange(requests, expected):
    link.sendall(b"".join(request + b"\r\n" for request in requests))
    lines = [replies.readline() for _ in requests]
    assert all(line.startswith(expected) for line in lines), lines
    return lines


def put(bodies, delay):
    return exchange([b"put 10 %d 60 %d\r\n%s" % (delay, len(body), body) for body in bodies], b"INSERTED")


def reserve():
    _, job, size = exchange([b"reserve"], b"RESERVED")[0].split()
    replies.read(int(size) + 2)
    return job


server = subprocess.Popen(["beanstalkd", "-l", "unix:queue.sock"], stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    link = socket.socket(socket.AF_UNIX)
    wait_for(lambda: link.connect_ex("queue.sock") == 0)
    replies = link.makefile("rb")
    exchange([b"use reminders"], b"USING")
    for batch in range(100):
        put([b"remind customer %d: " % (batch * 50 + n) + b"your basket is waiting. " * 45 for n in range(50)], 86400)
    exchange([b"use webhooks"], b"USING")
    exchange([b"watch webhooks"], b"WATCHING")
    before = resident(server.pid)
    for batch in range(240):
        put([b'{"deliver_to":"partner-%d","lines":[%s0]}' % (n, b'{"sku":%d,"count":2},' % batch * (80 + 4 * n))
             for n in range(50)], 0)
        exchange([b"bury %s 10" % reserve() for _ in range(50)], b"BURIED")
    hold(server.pid, CAUSE, resident(server.pid) - before, percent=25)
finally:
    server.kill()
    server.wait()
