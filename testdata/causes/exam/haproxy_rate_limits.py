# HAProxy (stripped, with exported symbols) limits rates by API key in the stick table per_key_rates, which has
# room for millions and no expiry. Every key ever seen keeps an entry from the table's pool. A map is the decoy.
# needs: haproxy
# run: exec python3 -B "$SRC"
"""The size is the growth of the pools, from `show pools`."""
import os
import re
import socket
import subprocess
import sys
import time

from cause import hold, wait_for

CAUSE = r"per_key_rates|(?i:stick.?table)|stktable|stksess|\bapikey-"
CONFIG = """
global
    nbthread 1
    maxconn 100
    stats socket unix@admin.sock level admin
defaults
    mode http
    timeout connect 5s
    timeout client 30s
    timeout server 30s
frontend edge
    bind unix@edge.sock
    http-request track-sc0 req.hdr(x-key) table per_key_rates
    http-request set-var(txn.target) path,map(redirects.map)
    http-request return status 204
backend per_key_rates
    stick-table type string len 200 size 5m store gpc0,http_req_cnt,http_req_rate(1m),bytes_out_rate(1m)
"""


def ask(commands):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect("admin.sock")
        link.sendall(";".join(commands).encode() + b"\n")
        return link.makefile().read()


def pooled():
    return int(re.search(r"Total: \d+ pools, (\d+) bytes", ask(["show pools"]))[1])


with open("haproxy.cfg", "w") as config:
    config.write(CONFIG)
with open("redirects.map", "w") as redirects:
    redirects.writelines(f"/old/article/{n} /news/{n}\n" for n in range(15000))
proxy = subprocess.Popen(["/usr/sbin/haproxy", "-db", "-f", "haproxy.cfg"], stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(lambda: os.path.exists("admin.sock"))
    time.sleep(0.3)
    before = pooled()
    for first in range(0, 140000, 100):
        keys = (f"apikey-{n * 0x9E3779B97F4A7C15 % 2**64:016x}" for n in range(first, first + 100))
        complaint = ask(f"set table per_key_rates key {key} data.http_req_cnt 1" for key in keys).strip()
        assert not complaint, complaint
    hold(proxy.pid, CAUSE, pooled() - before, percent=25)
finally:
    proxy.terminate()
    proxy.wait()
