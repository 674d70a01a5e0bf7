# A controller writes its whole 16 KB fleet report to one etcd (Go, stripped) key at every heartbeat. It compacts the
# key's history, but each write also stays in the in-memory raft log, which is cut only after 100,000 entries. The
# service registrations and their leases are healthy. The expectation is model-labelled.
# needs: etcd-server
# run: exec python3 -B "$SRC"
import base64
import http.client
import json
import subprocess
import sys
import tempfile

from cause import free_port, go_heap, hold, listening, wait_for

CAUSE = r"MemoryStorage|raftpb\.Entry|(?i:raft log)|fleet[/_]report|truck_position"


def call(method, path, body=None):
    link.request(method, path, body and json.dumps(body))
    reply = link.getresponse()
    text = reply.read().decode()
    assert reply.status == 200, text
    return text


def put(key, value, lease=0):
    body = {"key": base64.b64encode(key).decode(), "value": base64.b64encode(value).decode(), "lease": lease}
    return json.loads(call("POST", "/v3/kv/put", body))["header"]["revision"]


port = free_port()
client, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
with tempfile.TemporaryDirectory(dir=".") as data:
    server = subprocess.Popen(
        ["etcd", "--data-dir", data, "--listen-client-urls", client, "--advertise-client-urls", client,
         "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", f"default={peer}",
         "--enable-pprof", "--unsafe-no-fsync", "--logger=zap", "--log-level=error"],
        stdin=subprocess.DEVNULL, stdout=sys.stderr)
    try:
        wait_for(lambda: listening(port))
        link = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        for n in range(1, 400):
            call("POST", "/v3/lease/grant", {"ID": n, "TTL": 86400})
            put(b"/services/billing/%d" % n, b'{"instance":%d,"weight":10}' % n, n)
        before = go_heap(port)
        for beat in range(1, 3501):
            trucks = b",".join(b'{"truck_position":[%d,%d],"fuel":%d}' % (10000 + beat, 20000 + n, 10 + n % 90)
                               for n in range(370))
            revision = put(b"/fleet/report", b"[%s]" % trucks)
            if beat % 500 == 0:
                call("POST", "/v3/kv/compaction", {"revision": revision, "physical": True})
        hold(server.pid, CAUSE, go_heap(port) - before)
    finally:
        server.kill()
        server.wait()
