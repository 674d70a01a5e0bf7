"""Watching a process: --when-rss."""

import subprocess
import time

from harness import BINARY, environment, heapinspect


def resident(pid):
    with open(f"/proc/{pid}/statm") as file:
        return int(file.read().split()[1]) * 4096


def switches(pid):
    with open(f"/proc/{pid}/status") as file:
        return [line for line in file if "ctxt_switches" in line]


def in_background(*words):
    return subprocess.Popen([BINARY, *map(str, words)], env=environment(), stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, text=True)


def test_when_rss_waits_without_touching_the_process(launch):
    target = launch("growing")
    time.sleep(0.2)
    before = switches(target.pid)
    with in_background("-p", target.pid, "--when-rss", resident(target.pid) + (30 << 20), "--csv") as tool:
        time.sleep(1)
        assert tool.poll() is None and switches(target.pid) == before
        target.tell("swell")
        output, _ = tool.communicate(timeout=60)
    assert tool.returncode == 0 and "\nstruct swelling,glibc,1," in output


def test_when_rss_says_that_the_process_ended(launch):
    target = launch("growing")
    with in_background("-p", target.pid, "--when-rss", "1T") as tool:
        time.sleep(1)
        target.process.kill()
        _, errors = tool.communicate(timeout=60)
    assert tool.returncode == 1 and "ended before it had 1.0 TiB" in errors
    assert "goes with -p" in heapinspect("--when-rss", "1G", "core", status=2).stderr
