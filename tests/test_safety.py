"""A live process is never harmed, whatever it is doing and whatever becomes of heapinspect."""

import json
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BINARY, build, environment, heapinspect, view
from harness.subjects import (AWKWARD, NODES, count_nodes, places, soon, thread_states, thread_statuses, tracers)

IS_ROOT = os.geteuid() == 0
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def assert_unharmed(target):
    pid = target.process.pid
    assert soon(lambda: not tracers(pid) and not thread_states(pid) & {"T", "t"})
    assert target.tell("examine").startswith("ok ")


def inspect(target, **options):
    assert count_nodes("-p", target.process.pid, **options) == NODES
    assert_unharmed(target)


def start_and_catch(target, act):
    """Runs heapinspect until it is seen to hold the target, and calls act(its process) at that moment."""
    status = Path(f"/proc/{target.pid}/status")
    for _ in range(50):
        with subprocess.Popen([BINARY, "--json", "--view", "heaps", "-p", str(target.pid)], env=environment(),
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as tool:
            while tool.poll() is None:
                if "TracerPid:\t0\n" not in status.read_text():
                    act(tool)
                    output, errors = tool.communicate()
                    return tool.returncode, output, errors
    pytest.fail("heapinspect was never seen to attach")


def test_blocked_calls_go_on_and_the_parent_hears_nothing(launch):
    target = launch(AWKWARD, {"MODE": "blocked"})
    assert soon(lambda: thread_states(target.pid) == {"S"})
    inspect(target)
    assert os.waitid(os.P_PID, target.pid, os.WSTOPPED | os.WCONTINUED | os.WNOHANG) is None


def test_a_stopped_process_stays_stopped(launch):
    target = launch(AWKWARD, {"MODE": "blocked"})
    os.kill(target.pid, signal.SIGSTOP)
    assert soon(lambda: thread_states(target.pid) == {"T"})
    assert count_nodes("-p", target.pid) == NODES
    assert soon(lambda: thread_states(target.pid) == {"T"})
    os.kill(target.pid, signal.SIGCONT)
    assert_unharmed(target)


@pytest.mark.parametrize("mode", ["churn", "lone-churn", "spawn"])
def test_a_thread_inside_malloc_is_no_damage(launch, mode):
    target = launch(AWKWARD, {"MODE": mode})
    for _ in range(4):
        assert target.view("problems") == []


def test_a_zombie_leader(launch):
    target = launch(AWKWARD, {"MODE": "leaderless"})
    assert soon(lambda: "Z" in thread_states(target.process.pid))
    inspect(target)
    assert count_nodes("-p", target.pid) == NODES  # by the id of a thread


def test_more_threads_than_open_files(launch):
    inspect(launch(AWKWARD, {"MODE": "crowd"}), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))


def test_a_thread_that_cannot_be_stopped(launch):
    target = launch(AWKWARD, {"MODE": "unstoppable"})
    assert soon(lambda: "D" in thread_states(target.pid))
    assert "uninterruptible sleep" in heapinspect("--view", "heaps", "-p", target.pid).stderr
    assert_unharmed(target)


def test_no_signal_is_lost(launch):
    target = launch(AWKWARD, {"MODE": "signals"})
    for _ in range(5):
        assert start_and_catch(target, lambda tool: os.kill(target.pid, signal.SIGRTMIN))[0] == 0
    assert soon(lambda: target.tell("examine") == "ok 5", seconds=10)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_the_tool_is_ended_while_it_holds_the_target(launch, number):
    target = launch(AWKWARD, {"MODE": "crowd"})
    start_and_catch(target, lambda tool: tool.send_signal(number))
    assert_unharmed(target)


def test_the_target_dies_while_it_is_read(launch):
    target = launch(AWKWARD, {"MODE": "crowd"})
    status, output, errors = start_and_catch(target, lambda tool: target.process.kill())
    if status == 0:
        assert sum(row["used_count"] for row in json.loads(output)["rows"]) > NODES
    else:
        assert status == 1 and "exited" in errors and not output


def test_untouched_memory_stays_untouched(launch):
    target = launch(AWKWARD, {"MODE": "sparse"})
    [before] = thread_statuses(target.pid)
    assert target.view("leaks") == []
    [after] = thread_statuses(target.pid)
    assert int(after["VmRSS"]) - int(before["VmRSS"]) < 1024 and int(after["VmPTE"]) - int(before["VmPTE"]) < 64


def test_a_zombie_and_a_missing_process(launch):
    target = launch(AWKWARD)
    target.process.stdin.close()
    assert soon(lambda: thread_states(target.pid) == {"Z"})
    assert "zombie" in heapinspect("-p", target.pid, status=1).stderr
    beyond_every_pid = 1 << 22
    assert f"no process {beyond_every_pid}" in heapinspect("-p", beyond_every_pid, status=1).stderr


def test_another_tracer_is_named_and_keeps_its_hold(launch):
    target = launch(AWKWARD, {"MODE": "traced"})
    rival = places(target).mark
    assert f"rival (pid {rival})" in heapinspect("-p", target.pid, status=1).stderr
    assert tracers(target.pid) == {rival}


@pytest.fixture
def open_folder():
    """A folder that every user can read."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def refusal(target, *command):
    done = subprocess.run([*command, "-p", str(target.pid)], env=environment(), capture_output=True, text=True)
    assert done.returncode == 1 and not done.stdout
    assert_unharmed(target)
    return done.stderr


def test_a_refusal_names_its_cause(launch, open_folder):
    user = AS_NOBODY if IS_ROOT else []
    tool, program = shutil.copy(BINARY, open_folder), shutil.copy(build(AWKWARD).path, open_folder)
    undumpable = launch(AWKWARD, {"LAUNCHER": " ".join(user), "EXECUTABLE": str(program)})
    undumpable.tell("undumpable")
    assert "undumpable; run heapinspect with sudo" in refusal(undumpable, *user, tool)
    if IS_ROOT:
        assert "another user (uid 0)" in refusal(launch(AWKWARD), *user, tool)
        assert "lacks CAP_SYS_PTRACE" in refusal(undumpable, "setpriv", "--bounding-set=-sys_ptrace", tool)


def test_gdb_reads_a_saved_snapshot(launch):
    target = launch(AWKWARD, {"MODE": "blocked"})
    saved = target.core("save")
    assert saved.stat().st_mode & 0o777 == 0o600
    assert len({row["thread"] for row in view("threads", saved)}) == 7
    gdb = subprocess.run(["gdb", "-nx", "-batch", "-ex", "print list->next->id", target.executable, saved],
                         env=environment(), capture_output=True, text=True)
    assert "$1 = 1\n" in gdb.stdout
