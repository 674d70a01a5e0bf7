"""A snapshot costs the target no memory, never hangs, and leaves the user's files as they were."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import build, heapinspect, view
from harness.subjects import NODES, count_nodes, places, soon, thread_states, tracers

FRAIL = "safety/frail"
SECONDS_FOR_A_HANG = 60


def kibibytes(pid, key):
    return int(re.search(rf"^{key}: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[1])


def test_pages_stay_shared_after_a_fork(launch):
    target = launch(FRAIL, {"MODE": "forked-worker"})
    before = kibibytes(target.pid, "Private_Dirty")
    assert count_nodes("-p", target.pid) == NODES
    assert kibibytes(target.pid, "Private_Dirty") - before < 256


@pytest.mark.parametrize("mode", ["untouched-files", "forked-worker"])
def test_the_target_maps_in_nothing(launch, mode):
    target = launch(FRAIL, {"MODE": mode})
    assert soon(lambda: thread_states(target.pid) == {"S"})
    before = kibibytes(target.pid, "Rss")
    assert count_nodes("-p", target.pid) == NODES
    assert kibibytes(target.pid, "Rss") - before <= 16  # the vDSO


def test_the_copy_of_sparse_memory_is_dense(launch):
    target = launch(FRAIL, {"MODE": "one-page-in-eight"})
    assert target.core("save").stat().st_size < 1.6 * 1024 * kibibytes(target.pid, "Rss")
    assert max(row["size"] for row in target.view("objects", via="save")) >= 256 << 20


def test_without_process_vm_readv(launch):
    target = launch(FRAIL, {"MODE": "idle"})
    assert count_nodes("-p", target.pid, under=[build(FRAIL).path, "without-vm-readv"]) == NODES


@pytest.mark.matrix  # it needs Linux 6.4, and a seccomp profile that allows userfaultfd
def test_skipping_swapped_pages(launch, tmp_path):
    target = launch(FRAIL, {"MODE": "seemingly-swapped"})
    assert places(target).mark
    done = heapinspect("--skip-swapped", "--fail-on", "leaks", "--save", tmp_path / "core", "-p", target.pid, status=1)
    assert "4.0 KiB in swap was left there" in done.stderr
    assert {row["state"] for row in view("objects", tmp_path / "core")} == {"reachable", "unknown"}
    heapinspect("--fail-on", "leaks", "-p", target.pid, status=3)


def test_skip_swapped_needs_a_live_process():
    assert "goes with -p" in heapinspect("--skip-swapped", "core", status=2).stderr


def test_an_exec_during_the_attach(launch):
    for _ in range(3):
        target = launch(FRAIL, {"MODE": "exec-during-attach"})
        heapinspect("--view", "heaps", "-p", target.pid, timeout=SECONDS_FOR_A_HANG)
        assert soon(lambda: not tracers(target.pid) and not thread_states(target.pid) & {"T", "t"})
        assert target.process.poll() is None


def test_an_exec_that_does_not_end(launch, tmp_path):
    loader = shutil.copy(re.search(r"/\S+/ld-\S+", Path("/proc/self/maps").read_text())[0], tmp_path)
    subprocess.run(["cc", "-xc", "-", f"-Wl,--dynamic-linker={loader}", "-o", tmp_path / "successor"], check=True,
                   input=b"int main(void) {}")
    with open(loader) as lease:
        fcntl.fcntl(lease, fcntl.F_SETSIG, signal.SIGURG)  # which is ignored
        fcntl.fcntl(lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        target = launch(FRAIL, {"MODE": "stuck-exec", "SUCCESSOR": str(tmp_path / "successor")})
        assert soon(lambda: fcntl.fcntl(lease, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
        assert "in a call of exec for 3 s" in heapinspect("-p", target.pid, status=1).stderr
        assert target.tell("examine").startswith("ok ")


@pytest.mark.parametrize("mode, nodes", [("clone-without-signal", NODES), ("leader-ends-first", NODES),
                                         ("exec-by-descriptor", 1000)])
def test_run_follows_the_threads_to_the_end(mode, nodes):
    assert count_nodes("--run", "--", build(FRAIL).path, mode, NODES, timeout=SECONDS_FOR_A_HANG) == nodes


def test_run_when_sigchld_is_ignored():
    done = heapinspect("--view", "heaps", "--run", "--", "grep", "SigIgn", "/proc/self/status", "/nowhere", status=4,
                       preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert "exited with status 2" in done.stderr
    assert int(re.search(r"SigIgn:\s+(\w+)", done.stderr)[1], 16) >> (signal.SIGCHLD - 1) & 1


@pytest.mark.parametrize("option, before, after", [("-o", 0o600, 0o600), ("-o", 0o664, 0o664),
                                                   ("--save", 0o644, 0o600), ("--save", 0o400, 0o400)])
def test_a_replaced_file_is_no_easier_to_read(books, tmp_path, option, before, after):
    path, link = tmp_path / "file", tmp_path / "link"
    path.touch()
    path.chmod(before)
    link.symlink_to("file")
    heapinspect("--view", "heaps", option, link, "-p", books.pid)
    assert link.is_symlink() and path.stat().st_size and path.stat().st_mode & 0o777 == after


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
@pytest.mark.parametrize("flags", [0, os.O_APPEND])
def test_output_to_an_open_descriptor(books, tmp_path, name, flags):
    log = tmp_path / "log"
    with open(os.open(log, os.O_WRONLY | os.O_CREAT | flags), "wb", buffering=0) as file:
        file.write(b"before\n")
        heapinspect("--view", "heaps", "--csv", "-o", name, "-p", books.pid, stdout=file)
        file.write(b"after\n")
    assert re.fullmatch(r"before\nheap,.*\nafter\n", log.read_text(), re.S)


def test_a_snapshot_saved_to_a_descriptor_that_appends(launch, tmp_path):
    with open(tmp_path / "core", "ab") as file:
        heapinspect("--save", "/dev/stdout", "--no-report", *launch(FRAIL, {"MODE": "idle"}).words(), stdout=file)
    assert count_nodes(tmp_path / "core") == NODES
