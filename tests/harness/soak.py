"""Many snapshots of testdata/safety/busy.c, which is correct, on each malloc."""

import collections
import os
import signal
from typing import Iterator, Mapping

from .subjects import soon, thread_states, tracers
from .targets import Target, start
from .tool import heapinspect

PRELOADS = {"glibc": "", "musl": "", "jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4",
            "mimalloc": "libmimalloc.so.2"}
HANG_SECONDS = 60


def start_busy(allocator: str, env: Mapping[str, str]) -> Target:
    return start("safety/busy", {"LD_PRELOAD": PRELOADS[allocator], **env},
                 CC="musl-gcc" if allocator == "musl" else "cc")


def verdict(pid: int) -> str:
    """`clean`, `one leak`, `undecided` for a process that an exec has left without a heap yet, or what is wrong."""
    done = heapinspect("--fail-on", "leaks,problems", "--view", "problems", "--csv", "-j1", "-p", pid, status=None,
                       timeout=HANG_SECONDS)
    failures = [line for line in done.stderr.splitlines() if ": warning: " not in line]
    if done.returncode == 0:
        return "clean"
    if done.returncode == 1 and "cannot be decided" in done.stderr and "allocator" in failures[0]:
        return "undecided"
    if len(failures) == 1 and "leaked in 1 object;" in failures[0]:
        return "one leak"
    return "\n".join(failures + done.stdout.splitlines()[1:])


def soak(allocator: str, snapshots: int, is_planted: bool = False) -> collections.Counter[str]:
    """Counts the verdicts. After each snapshot the target must be running and untraced."""
    verdicts: collections.Counter[str] = collections.Counter()
    with start_busy(allocator, {"PLANT": "1"} if is_planted else {}) as target:
        for _ in range(snapshots):
            verdicts[verdict(target.pid)] += 1
            assert target.process.poll() is None, f"the target ended with status {target.process.returncode}"
            assert soon(lambda: not tracers(target.pid) and not thread_states(target.pid) & {"T", "t"}, seconds=5)
    return verdicts


def stops(target: Target) -> Iterator[str]:
    """Gives each address at which a target that was started with STRIDE has stopped itself."""
    while (address := target.read_line()) != "done":
        assert address and soon(lambda: thread_states(target.pid) == {"T"})
        yield address
        os.kill(target.pid, signal.SIGCONT)
