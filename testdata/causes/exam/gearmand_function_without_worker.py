# The workers were renamed to serve render_invoice_v2, but a client still submits background jobs for render_invoice.
# gearmand (C++, stripped) queues them all for a worker that never comes. A short queue of address checks is healthy.
# The expectation is model-labelled.
# needs: gearman-job-server
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import socket
import struct
import subprocess
import sys

from cause import free_port, hold, listening, resident, wait_for

CAUSE = r"render_invoice|invoice_no|invoice-\d|gearman_server_job|H:dispatch:"
CAN_DO, JOB_CREATED, SUBMIT_JOB_BG = 1, 8, 18


def packet(kind, *arguments):
    body = b"\0".join(arguments)
    return struct.pack(">4sII", b"\0REQ", kind, len(body)) + body


def submit(function, jobs):
    link.sendall(b"".join(packet(SUBMIT_JOB_BG, function, unique, work) for unique, work in jobs))
    for _ in jobs:
        _, kind, size = struct.unpack(">4sII", replies.read(12))
        assert kind == JOB_CREATED
        replies.read(size)


def invoice(n):
    lines = b",".join(b'{"article":%d,"amount":%d}' % (n % 997 + k, k + 1) for k in range(10 + n % 40))
    return b"invoice-%d" % n, b'{"invoice_no":%d,"lines":[%s]}' % (n, lines)


port = free_port()
server = subprocess.Popen(
    ["/usr/sbin/gearmand", "--listen=127.0.0.1", f"--port={port}", "--threads=1", "--log-file=stderr",
     "--job-handle-prefix=H:dispatch"], stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(lambda: listening(port))
    worker = socket.create_connection(("127.0.0.1", port))
    worker.sendall(packet(CAN_DO, b"render_invoice_v2") + packet(CAN_DO, b"check_address"))
    link = socket.create_connection(("127.0.0.1", port))
    replies = link.makefile("rb")
    for first in range(0, 2000, 500):
        submit(b"check_address", [(b"address-%d" % n, b"%d Harbour Road" % n) for n in range(first, first + 500)])
    before = resident(server.pid)
    for first in range(0, 40000, 500):
        submit(b"render_invoice", [invoice(n) for n in range(first, first + 500)])
    hold(server.pid, CAUSE, resident(server.pid) - before)
finally:
    server.kill()
    server.wait()
