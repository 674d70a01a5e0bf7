"""--max-pause copies a process while it runs. The answer is close to the exact one, and accuses nothing."""

import os
import re
import signal
import subprocess

import pytest
from harness import build, heapinspect, start, view
from harness.soak import PRELOADS, start_busy
from harness.subjects import AWKWARD, NODES, PT_NOTE, count_nodes, segments, soon, thread_states, tracers
from harness.tool import BINARY, environment
from test_harm import FRAIL, kibibytes

CHURNING, RECORDS = "safety/churning", 20000
BRIEFLY = ("--max-pause", 10)
UNHURRIED = ("--max-pause", 1000)  # on a loaded machine, and under a sanitizer, that leaves time for the last round


def summary(*words):
    return {row["key"]: row["value"] for row in view("summary", *words)}


def version_of(core):
    image = core.read_bytes()
    [notes] = [segment for segment in segments(image) if segment.type == PT_NOTE]
    assert image[notes.offset + 12:].startswith(b"HEAPINSPECT\0")
    return image[notes.offset + 24]


@pytest.fixture(scope="module")
def leaking(tmp_path_factory):
    """An approximate snapshot, saved, of a still program that has lost one block of 3,000 bytes."""
    core = tmp_path_factory.mktemp("approximate") / "core"
    with start("safety/hiding", {"MODE": "leak"}) as target:
        heapinspect(*BRIEFLY, "--save", core, "--no-report", "-p", target.pid)
    return core


def test_a_still_process_is_read_exactly(launch):
    target = launch("c_declared")
    assert view("objects", *BRIEFLY, "-p", target.pid) == view("objects", "-p", target.pid)


def test_a_saved_snapshot_is_approximate_too(leaking):
    done = heapinspect(leaking)
    assert "(approximate)" in done.stdout and re.search(r"approximate: \d+% of the pages", done.stderr)
    figures = summary(leaking)
    assert figures["leaked_bytes"] is None and figures["unknown_bytes"] == 3000 and figures["changing_percent"] < 10
    [finding] = [row for row in view("findings", leaking) if row["kind"] in ("leak", "unknown")]
    assert (finding["kind"], finding["bytes"]) == ("unknown", 3000)
    assert view("tree", "--root", "(unknown)", leaking)[0]["retained_bytes"] == 3000


def test_only_an_approximate_snapshot_has_version_2(leaking, launch):
    assert version_of(leaking) == 2 and version_of(launch(AWKWARD).core("save")) == 1


@pytest.mark.parametrize("condition", ["leaks", "problems"])
def test_a_gate_cannot_be_decided(leaking, condition):
    assert "cannot be decided" in heapinspect("-q", "--fail-on", condition, leaking, status=1).stderr


@pytest.mark.parametrize("allocator, mode", [("glibc", ""), ("glibc", "queue"), ("jemalloc", "table"), *[
    pytest.param(allocator, mode, marks=pytest.mark.matrix) for allocator in PRELOADS for mode in ("table", "queue")]])
def test_a_steady_live_set_under_load(launch, allocator, mode):
    target = launch(CHURNING, {"MODE": mode, "LD_PRELOAD": PRELOADS[allocator], "REQUESTS_FOR_A_RECORD": "256"},
                    CC="musl-gcc" if allocator == "musl" else "cc")
    figures = summary(*UNHURRIED, "-p", target.pid)
    assert figures["problems"] == 0 and figures["changing_percent"] > 0
    exact, brief = (view("findings", *words, "-p", target.pid)[0] for words in ((), UNHURRIED))
    assert brief["subject"] == exact["subject"] and "struct record" in brief["explanation"]
    assert brief["bytes"] == pytest.approx(exact["bytes"], rel=0.02) and brief["bytes"] > 960 * RECORDS


@pytest.mark.parametrize("allocator", PRELOADS)
def test_threads_that_start_end_fork_and_exec(allocator):
    with start_busy(allocator, {}) as target:
        for _ in range(2):
            assert view("problems", *BRIEFLY, "-p", target.pid) == []
            assert soon(lambda: not tracers(target.pid) and not thread_states(target.pid) & {"T", "t"})
        assert target.process.poll() is None


@pytest.mark.parametrize("mode, key", [("forked-worker", "Private_Dirty"), ("untouched-files", "Rss")])
def test_the_target_does_not_grow(launch, mode, key):
    target = launch(FRAIL, {"MODE": mode})
    assert soon(lambda: thread_states(target.pid) == {"S"})
    before = kibibytes(target.pid, key)
    assert count_nodes(*BRIEFLY, "-p", target.pid) == NODES
    assert kibibytes(target.pid, key) - before < 256


def test_without_process_vm_readv(launch):
    target = launch(FRAIL, {"MODE": "idle"})
    assert count_nodes(*BRIEFLY, "-p", target.pid, under=[build(FRAIL).path, "without-vm-readv"]) == NODES


def test_a_limit_that_cannot_be_met(launch):
    done = heapinspect("--max-pause", 0.001, "--timings", "--csv", *launch(AWKWARD).words())
    assert "--max-pause 0.001 could not be met" in done.stderr and done.stderr.count("the target's pause") == 1
    assert f"struct node,glibc,{NODES}," in done.stdout


def test_a_moving_collector(launch, tmp_path):
    target = launch("ocaml/plain")
    for words in ((), ("--save", tmp_path / "core", "--no-report")):
        assert "moving collector" in heapinspect(*BRIEFLY, *words, "-p", target.pid, status=1).stderr
    assert not (tmp_path / "core").exists()


@pytest.mark.parametrize("words, cause", [(("5", "core"), "goes with -p"), (("0", "-p", "1"), "milliseconds"),
                                          (("5s", "-p", "1"), "milliseconds")])
def test_wrong_usage(words, cause):
    assert cause in heapinspect("--max-pause", *words, status=2).stderr


def test_a_terminal_is_told_of_a_long_pause(launch):
    target = launch(FRAIL, {"MODE": "seemingly-vast"})
    ours, theirs = os.openpty()
    with subprocess.Popen([BINARY, "-j1", "--csv", "-p", str(target.pid)], stderr=theirs, stdout=subprocess.DEVNULL,
                          env=environment(TERM="dumb")) as child:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            line = terminal.readline().decode()
        child.send_signal(signal.SIGINT)
    assert re.search(r"will be stopped for about 1\.\d s; --max-pause", line)
