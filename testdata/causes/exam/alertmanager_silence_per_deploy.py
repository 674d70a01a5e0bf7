# A deployment script makes a new silence in Alertmanager (Go, stripped) for each rollout, with the change log as its
# comment, and expires it afterwards. Expired silences stay in the silence store for the retention time, which was
# set to a year. The firing disk alerts are healthy. The expectation is model-labelled.
# needs: prometheus-alertmanager
# run: exec python3 -B "$SRC"
import http.client
import json
import subprocess
import sys
import time

from cause import free_port, go_heap, hold, listening, wait_for, write

CAUSE = r"[Ss]ilence|Muted for rollout|bump dependency"


def call(method, path, body=None):
    link.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
    reply = link.getresponse()
    text = reply.read().decode()
    assert reply.status == 200, text
    return text


def stamp(offset):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + offset))


write("alertmanager.yml", "route:\n  receiver: nobody\n  group_by: [alertname]\nreceivers:\n- name: nobody\n")
port = free_port()
server = subprocess.Popen(
    ["prometheus-alertmanager", "--config.file=alertmanager.yml", f"--storage.path=state-{port}",
     "--data.retention=8760h", f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address=",
     "--log.level=error"], stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(lambda: listening(port))
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    call("POST", "/api/v2/alerts", [
        {"labels": {"alertname": "DiskFilling", "instance": f"store-{n}"}, "endsAt": stamp(86400),
         "annotations": {"summary": f"The data volume of store-{n} is nearly full"}} for n in range(1500)])
    before = go_heap(port)
    for n in range(5000):
        changes = "".join(f"* {n * 977 + line:07x} bump dependency {line} of the checkout service\n"
                          for line in range(100 + n % 120))
        made = call("POST", "/api/v2/silences", {
            "matchers": [{"name": "release", "value": f"checkout-{n}", "isRegex": False}], "createdBy": "deploy-bot",
            "startsAt": stamp(0), "endsAt": stamp(900), "comment": f"Muted for rollout {n}:\n{changes}"})
        call("DELETE", "/api/v2/silence/" + json.loads(made)["silenceID"])
    hold(server.pid, CAUSE, go_heap(port) - before)
finally:
    server.kill()
    server.wait()
