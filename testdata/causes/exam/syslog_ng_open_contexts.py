# syslog-ng (stripped, with exported symbols) joins the lines of each VPN session with grouping-by(). The trigger
# waits for a wording that the VPN server no longer uses and the timeout is a week, so every correlation context stays
# open with all its messages. The lines of cron, which pass straight to a file, are healthy. The expectation is
# model-labelled.
# needs: syslog-ng-core
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import socket
import subprocess
import sys
import time

from cause import hold, resident, wait_for, write

CAUSE = r"(?i:grouping.?by|correl+ation|dbparser)|vpngate|tunnel keepalive|cipher=|LogMessage|log_msg_|NVTable"
CONFIG = """@version: 3.38
options { keep-hostname(yes); use-dns(no); dns-cache(no); stats-freq(0); };
source local { unix-stream("log.sock" so-passcred(no)); };
parser sessions {
    grouping-by(key("${PID}") scope("program") timeout(604800) trigger(message("session closed"))
                aggregate(value("MESSAGE" "session ${PID} had $(context-length) lines")));
};
log { source(local); filter { program("vpngate"); }; parser(sessions); destination { file("vpn.log"); };
      flags(flow-control); };
log { source(local); filter { program("cron"); }; destination { file("cron.log"); }; flags(flow-control); };
"""


def settle(mark):
    link.sendall(f"<78>Jan  5 10:00:00 cron[7]: {mark}\n".encode())

    def is_logged():
        with open("cron.log") as log:
            return mark in log.read()
    wait_for(lambda: os.path.exists("cron.log") and is_logged())


write("syslog-ng.conf", CONFIG)
daemon = subprocess.Popen(["/usr/sbin/syslog-ng", "-F", "--no-caps", "-f", os.path.abspath("syslog-ng.conf"),
                           "-R", os.path.abspath("persist"), "-p", os.path.abspath("pid"),
                           "-c", os.path.abspath("control")], stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(lambda: os.path.exists("log.sock"))
    time.sleep(0.2)
    link = socket.socket(socket.AF_UNIX)
    link.connect("log.sock")
    link.sendall(b"".join(b"<78>Jan  5 10:00:00 cron[7]: ran task %d\n" % n for n in range(5000)))
    settle("morning over")
    before = resident(daemon.pid)
    for session in range(4500):
        lines = [f"tunnel keepalive user=staff{session % 700} cipher=AES-256-GCM octets={n * 9173}" for n in range(11)]
        link.sendall("".join(f"<30>Jan  5 10:00:00 vpngate[{session + 1000}]: {line}\n"
                             for line in [*lines, "peer disconnected"]).encode())
    settle("evening over")
    hold(daemon.pid, CAUSE, resident(daemon.pid) - before)
finally:
    daemon.kill()
    daemon.wait()
