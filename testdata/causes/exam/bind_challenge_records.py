# A certificate robot adds an _acme-challenge TXT record to a dynamic zone of BIND (stripped, on jemalloc) for each
# order, and its clean-up hook never runs. The zone's database keeps a node and a record set for each. A static zone
# of hosts is healthy. The expectation is model-labelled.
# needs: bind9
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import hashlib
import os
import socket
import struct
import subprocess
import sys
import time

from cause import free_port, hold, listening, resident, wait_for, write

CAUSE = r"acme.challenge|dns01-proof|certs\.test|\border-[0-9a-f]|(?i:rbtdb|dns_rbt|TXT record|zone (database|db))"
CONFIG = """
options {
    directory "%s";
    pid-file none;
    session-keyfile none;
    listen-on port %d { 127.0.0.1; };
    listen-on-v6 { none; };
    recursion no;
    notify no;
    dnssec-validation no;
};
controls { };
logging { channel quiet { null; }; category default { quiet; }; };
zone "hosts.test" { type primary; file "hosts.zone"; };
zone "certs.test" { type primary; file "certs.zone"; allow-update { 127.0.0.1; }; };
"""
APEX = "$TTL 300\n@ SOA ns admin 1 3600 600 86400 60\n@ NS ns\nns A 127.0.0.1\n"


def wire(name):
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def challenge(order):
    digest = hashlib.sha512(b"%d" % order).hexdigest()
    texts = [f"dns01-proof={digest} name={name}".encode() for name in ("apex", "wildcard", "mail")]
    text = b"".join(bytes([len(part)]) + part for part in texts)
    head = struct.pack(">HHIH", 16, 1, 60, len(text))
    return wire(f"_acme-challenge.order-{digest[:12]}.certs.test") + head + text


def update(link, orders):
    message = struct.pack(">6H", 1, 5 << 11, 1, 0, len(orders), 0) + wire("certs.test") + struct.pack(">HH", 6, 1)
    message += b"".join(map(challenge, orders))
    link.sendall(struct.pack(">H", len(message)) + message)
    length, = struct.unpack(">H", link.recv(2, socket.MSG_WAITALL))
    return link.recv(length, socket.MSG_WAITALL)[3] & 15 == 0


port = free_port()
write("named.conf", CONFIG % (os.getcwd(), port))
write("certs.zone", APEX)
write("hosts.zone", APEX + "".join(f"desk{n} A 127.1.{n // 250}.{n % 250}\n" for n in range(15000)))
server = subprocess.Popen(["/usr/sbin/named", "-f", "-4", "-n", "1", "-c", os.path.abspath("named.conf")],
                          stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(lambda: listening(port))
    with socket.create_connection(("127.0.0.1", port), 30) as connection:
        wait_for(lambda: update(connection, [0]))
        time.sleep(0.4)
        before = resident(server.pid)
        for first in range(1, 46000, 100):
            assert update(connection, range(first, first + 100))
    hold(server.pid, CAUSE, resident(server.pid) - before)
finally:
    server.kill()
    server.wait()
