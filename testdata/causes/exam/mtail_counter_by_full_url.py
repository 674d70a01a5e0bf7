# An mtail (Go, stripped) program counts requests by URL, but its pattern captures the query string too. Every
# request so adds a label value to the metric hits_by_url, and none is deleted. The counter of bytes by tenant is
# healthy. The expectation is model-labelled.
# needs: mtail
# run: exec python3 -B "$SRC"
import hashlib
import http.client
import json
import os
import subprocess
import sys
import time

from cause import free_port, go_heap, hold, listening, wait_for, write

CAUSE = r"hits_by_url|LabelValue|labelValuesMap|metrics\.Metric\b|/shop/search|visitor="


def get(path):
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    link.request("GET", path)
    text = link.getresponse().read().decode()
    link.close()
    return text


def counter(name):
    return json.loads(get("/debug/vars"))[name]


def log(urls):
    total = counter("lines_total") + len(urls)
    with open("access.log", "a") as file:
        file.writelines(f"tenant{n % 4000} {500 + n % 900} {url}\n" for n, url in enumerate(urls))
    wait_for(lambda: time.sleep(0.2) or counter("lines_total") >= total)


os.makedirs("programs", exist_ok=True)
write("programs/access.mtail", r"""
counter hits_by_url by url
counter bytes_by_tenant by tenant
/^(?P<tenant>\w+) (?P<size>\d+) (?P<url>\S+)$/ {
  hits_by_url[$url]++
  bytes_by_tenant[$tenant] += $size
}
""")
write("access.log", "")
port = free_port()
server = subprocess.Popen(
    ["mtail", "-progs", "programs", "-logs", "access.log", "-address", "127.0.0.1", "-port", str(port), "-logtostderr"],
    stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(lambda: listening(port) and counter("log_count"))
    time.sleep(0.5)
    log(["/shop/home"] * 4000)
    before = go_heap(port)
    log([f"/shop/search?q=item{n % 700}&page={n % 9}&visitor={hashlib.sha256(b'%d' % n).hexdigest()}"
         for n in range(120000)])
    hold(server.pid, CAUSE, go_heap(port) - before)
finally:
    server.kill()
    server.wait()
