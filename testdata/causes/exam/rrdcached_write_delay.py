# rrdcached (stripped) was given a write delay of 30 days where 30 minutes were meant, so every update of the switch
# ports' files waits as a string in its file's cache item. The entries of the room sensors, which a grapher flushes,
# are healthy. The expectation is model-labelled.
# needs: rrdcached
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import socket
import subprocess
import sys
import time

from cause import hold, resident, wait_for

CAUSE = r"switchport|cache_item|cache_tree|values_num|\b17\d{8}:\d|\d{6,}:\d{6,}:|(?i:(pending|queued|cached) updates)"
START = 1700000000


def ask(command):
    link.sendall(command.encode() + b"\n")
    status = replies.readline()
    assert status.startswith(b"0 "), status


def create(name, sources):
    columns = " ".join(f"DS:c{n}:GAUGE:600:U:U" for n in range(sources))
    ask(f"CREATE {name} -b {START - 10} -s 10 {columns} RRA:AVERAGE:0.5:1:10")


daemon = subprocess.Popen(["rrdcached", "-g", "-l", "unix:" + os.path.abspath("rrd.sock"), "-b", os.getcwd(), "-B",
                           "-p", os.path.abspath("pid"), "-w", "2592000", "-f", "5184000"], stdin=subprocess.DEVNULL,
                          stdout=sys.stderr)
try:
    wait_for(lambda: os.path.exists("rrd.sock"))
    time.sleep(0.2)
    link = socket.socket(socket.AF_UNIX)
    link.connect("rrd.sock")
    replies = link.makefile("rb")
    for room in range(200):
        create(f"room{room}.rrd", 1)
        ask(f"UPDATE room{room}.rrd {START}:21.5")
        ask(f"FLUSH room{room}.rrd")
    for port in range(96):
        create(f"switchport{port}.rrd", 8)
    before = resident(daemon.pid)
    for first in range(0, 4800, 30):
        samples = " ".join(f"{START + n * 10}:" + ":".join(str(10**10 + n * 7919 * k) for k in range(1, 9))
                           for n in range(first, first + 30))
        for port in range(96):
            ask(f"UPDATE switchport{port}.rrd {samples}")
    hold(daemon.pid, CAUSE, resident(daemon.pid) - before)
finally:
    daemon.kill()
    daemon.wait()
