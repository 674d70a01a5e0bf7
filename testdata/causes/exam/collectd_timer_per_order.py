# collectd (stripped) receives statsd timers from a shop that puts the order number into the timer's name. Idle timers
# are not deleted by default, so each order leaves a metric with a whole latency histogram in the statsd plugin. The
# gauges of the warehouse shelves are healthy. The expectation is model-labelled.
# needs: collectd-core
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import socket
import time

from cause import free_port, hold, resident, start, wait_for, write

CAUSE = r"checkout\.order|payment_time|statsd|latency_counter|metrics_tree|(?i:histogram)"


def backlog():
    """The bytes that wait in the daemon's socket, or None before it is bound."""
    with open(f"/proc/{daemon.pid}/net/udp") as table:
        rows = [line.split() for line in table]
    return next((int(row[4].split(":")[1], 16) for row in rows if row[1] == f"0100007F:{port:04X}"), None)


def send(lines):
    for first in range(0, len(lines), 25):
        link.sendto("\n".join(lines[first:first + 25]).encode(), ("127.0.0.1", port))
        if first % 500 == 0:
            wait_for(lambda: backlog() == 0)
    wait_for(lambda: backlog() == 0)
    time.sleep(0.2)


port = free_port(socket.SOCK_DGRAM)
write("collectd.conf", f"""Hostname "shop"
FQDNLookup false
BaseDir "{os.getcwd()}"
Interval 3600
LoadPlugin statsd
LoadPlugin csv
<Plugin statsd>
  Host "127.0.0.1"
  Port "{port}"
  TimerPercentile 99
</Plugin>
<Plugin csv>
  DataDir "{os.path.abspath("values")}"
</Plugin>
""")
daemon = start("collectd", "-f", "-C", os.path.abspath("collectd.conf"))
wait_for(lambda: backlog() is not None)
time.sleep(0.3)
link = socket.socket(type=socket.SOCK_DGRAM)
send([f"warehouse.aisle{n // 200}.shelf{n % 200}.stock:{n % 77}|g" for n in range(14000)])
before = resident(daemon.pid)
send([f"checkout.order.{48100000 + n * 3}.payment_time:{40 + n * 31 % 800}|ms" for n in range(16000)])
hold(daemon.pid, CAUSE, resident(daemon.pid) - before)
