# rsyslogd (stripped, with exported symbols) writes to a program that has stopped reading. The action's in-memory
# queue, archive_queue, may hold a million messages and keeps every one. A lookup table is the decoy.
# needs: rsyslog
# run: exec python3 -B "$SRC"
"""The size is the growth of anonymous memory while the messages arrive."""
import json
import os
import socket
import subprocess
import sys

from cause import hold, resident, wait_for

CAUSE = r"archive_queue|qqueue|[Ll]inkedList|smsg_t|msgConstruct|checkout(\[|:)|payment authorised"
CONFIG = """
global(workDirectory="{here}")
module(load="imuxsock" SysSock.Use="off")
input(type="imuxsock" Socket="{here}/log.sock" RateLimit.Interval="0")
lookup_table(name="racks" file="{here}/racks.json")
if $msg contains "checkpoint" then {{
    action(type="omfile" file="{here}/checkpoints")
    stop
}}
action(name="archive_queue" type="omfile" file="{here}/archive.pipe"
       queue.type="LinkedList" queue.size="1000000" queue.timeoutShutdown="1")
"""


def checkpoint(name):
    link.send(f"<14>driver: checkpoint {name}".encode())

    def logged():
        with open("checkpoints") as lines:
            return name in lines.read()

    wait_for(logged)
    return resident(daemon.pid)


with open("rsyslog.conf", "w") as config:
    config.write(CONFIG.format(here=os.getcwd()))
with open("racks.json", "w") as racks:
    json.dump({"version": 1, "table": [{"index": f"node{n}", "value": f"rack{n % 90}"} for n in range(8000)]}, racks)
open("checkpoints", "w").close()
os.mkfifo("archive.pipe")
archiver = os.open("archive.pipe", os.O_RDONLY | os.O_NONBLOCK)  # never read
daemon = subprocess.Popen(["/usr/sbin/rsyslogd", "-n", "-iNONE", "-f", os.path.abspath("rsyslog.conf")],
                          stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    link = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    wait_for(lambda: link.connect_ex("log.sock") == 0)
    before = checkpoint("first")
    for order in range(50000):
        link.send(b"<14>checkout[812]: payment authorised for order %d:%s" % (order, b" item=4711" * (25 + order % 40)))
    hold(daemon.pid, CAUSE, checkpoint("last") - before, percent=25)
finally:
    daemon.kill()
    daemon.wait()
