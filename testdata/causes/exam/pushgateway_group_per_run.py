# A nightly export pushes its metrics to the Prometheus Pushgateway (Go, stripped) with the run's identifier in the
# grouping key. Groups never expire, so the metric store keeps the families of every run. The groups of the other
# jobs, which are overwritten in place, are healthy. The expectation is model-labelled.
# needs: prometheus-pushgateway
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import http.client
import subprocess
import sys
import time

from cause import free_port, hold, listening, resident, wait_for

CAUSE = (r"warehouse_export|export_rows|run_id|\brun-[0-9a-f]{4}|ledger_partition|source_table|DiskMetricStore"
         r"|(?i:metricGroups?|MetricFamil|LabelPair)|(client|dto|go)\.Metric")


def push(group, body):
    link.request("PUT", "/metrics/job/" + group, body)
    reply = link.getresponse()
    complaint = reply.read()
    assert reply.status in (200, 202), complaint


port = free_port()
server = subprocess.Popen(["prometheus-pushgateway", f"--web.listen-address=127.0.0.1:{port}", "--persistence.file=",
                           "--push.disable-consistency-check", "--log.level=error"], stdin=subprocess.DEVNULL,
                          stdout=sys.stderr)
try:
    wait_for(lambda: listening(port))
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    for push_number in range(300):
        push(f"backup/instance/host{push_number % 100}",
             "".join(f'backup_bytes{{volume="disk{n}"}} {push_number}\n' for n in range(20)))
    time.sleep(0.2)
    before = resident(server.pid)
    for run in range(1000):
        push(f"warehouse_export/run_id/run-{run * 0x9E3779B97F4A7C15 % 2**64:016x}",
             "".join(f'export_rows{{source_table="ledger_partition_{n}"}} {run + n}\n' for n in range(110)))
    time.sleep(1)
    hold(server.pid, CAUSE, resident(server.pid) - before)
finally:
    server.kill()
    server.wait()
