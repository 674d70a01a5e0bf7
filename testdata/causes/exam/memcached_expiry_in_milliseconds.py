# A shop gives memcached (stripped) the lifetime of its checkout quotes in milliseconds where seconds are meant. They
# live for 7 days instead of 10 minutes and fill page after page of several slab classes. The small price entries
# are healthy. The expectation is model-labelled.
# needs: memcached
# run: exec python3 -B "$SRC"
"""The size is the growth of total_malloced in `stats slabs`."""
import getpass
import subprocess
import sys

from cause import connect, hold

CAUSE = r"checkout_quote|shipping_option|slabclass|(?i:slab (page|class))"


def store(key, lifetime, value):
    link.sendall(b"set %s 0 %d %d noreply\r\n%s\r\n" % (key, lifetime, len(value), value))


def slab_bytes():
    link.sendall(b"stats slabs\r\n")
    stats = dict(line.split()[1:] for line in iter(replies.readline, b"END\r\n"))
    return int(stats[b"total_malloced"])


server = subprocess.Popen(["memcached", "-s", "cache.sock", "-m", "1024", "-t", "2", "-u", getpass.getuser()],
                          stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    link = connect(server, "cache.sock")
    replies = link.makefile("rb")
    for n in range(40000):
        store(b"price:%d" % n, 86400, b"%d.99 EUR incl. VAT" % (n % 500))
    before = slab_bytes()
    for n in range(45000):
        options = b",".join(b'{"shipping_option":%d,"cents":%d}' % (k, 300 + (n + k) % 900) for k in range(25 + n % 30))
        store(b"checkout_quote:%d" % n, 10 * 60 * 1000, b"[%s]" % options)
    hold(server.pid, CAUSE, slab_bytes() - before, percent=25)
finally:
    server.kill()
    server.wait()
