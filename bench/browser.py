#!/usr/bin/env python3
"""Measures how soon the browser answers keys on a large heap, and how soon Esc stops long work.

Usage: bench/browser.py [BUILD_DIRECTORY [OBJECTS]]

Keys go through a pseudo-terminal. Each is followed by ^L, whose clearing of the screen tells that the key is done.
"""

import ctypes
import os
import select
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CLEARED, PROGRESS, ESCAPE, REDRAW = b"\x1b[2J", b"stops", "\x1b", "\x0c"
END_OF_INPUT = b"\x04"
QUIET_SECONDS = 0.02
PATIENCE_SECONDS = 600

# Each step begins where the one before ended. A string is one key after another.
STEPS = [
    ("change tabs", "23451"),
    ("open the biggest root", "3*"),
    ("search the tree", "/event\r"),
    ("list all objects under a root", "go"),
    ("move among them", "jjjjj  GkkbbgG" * 3),
    ("open one, and its neighbours", "p[[[[[q"),
    ("sort them", "s"),
    ("open Waste", "7"),
]
STOPS = [("a sort", "3", "s"), ("a search", "", "/z"), ("an export", "eobjects.csv", "\r")]


class Cost(NamedTuple):
    elapsed: float
    processor: float
    shows_progress: bool


class Browser:
    def __init__(self, command: list[str], folder: str, objects: str) -> None:
        self.fd, other_end = os.openpty()
        variables = {**os.environ, "TERM": "xterm", "COLUMNS": "200", "LINES": "50", "OBJECTS": objects}
        self.process = subprocess.Popen(command, cwd=folder, stdin=other_end, stdout=other_end, env=variables)
        os.close(other_end)
        os.write(self.fd, END_OF_INPUT)  # the program exits at it, and is inspected as it does
        self.read_until(b"quit")

    def read_until(self, mark: bytes) -> bytes:
        output = b""
        while mark not in output:
            if not select.select([self.fd], [], [], PATIENCE_SECONDS)[0]:
                sys.exit(f"the browser did not write {mark!r}")
            output += os.read(self.fd, 1 << 16)
        return output

    def clocks(self) -> tuple[float, float]:
        """Elapsed time and the browser's processor time, in milliseconds."""
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock))
        return 1000 * time.monotonic(), 1000 * time.clock_gettime(clock.value)

    def press(self, key: str) -> Cost:
        while select.select([self.fd], [], [], QUIET_SECONDS)[0] and key != ESCAPE:
            os.read(self.fd, 1 << 16)
        before = self.clocks()
        os.write(self.fd, (key + REDRAW).encode())
        output = self.read_until(CLEARED)
        after = self.clocks()
        return Cost(after[0] - before[0], after[1] - before[1], PROGRESS in output)


def report(name: str, costs: list[Cost]) -> None:
    processor = [cost.processor for cost in costs]
    print(f"| {name} | {len(costs)} | {statistics.median(processor):.0f} ms | {max(processor):.0f} ms |",
          f"{max(cost.elapsed for cost in costs):.0f} ms | {sum(cost.shows_progress for cost in costs)} |", flush=True)


def measure(browser: Browser) -> None:
    print("| to | keys | processor, median | processor, most | elapsed, most | keys with progress |")
    print("| --- " * 6 + "|")
    for name, keys in STEPS:
        report(name, [browser.press(key) for key in keys])
    for name, preparation, last_key in STOPS:
        for key in preparation:
            browser.press(key)
        os.write(browser.fd, last_key.encode())
        browser.read_until(PROGRESS)
        report(f"stop {name}", [browser.press(ESCAPE)])


def main() -> None:
    binary = Path(sys.argv[1] if sys.argv[1:] else ROOT / "build").resolve() / "heapinspect"
    objects = sys.argv[2] if sys.argv[2:] else "10000000"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-g", "-O2", ROOT / "testdata/big_heap.c", "-o", f"{folder}/big_heap"], check=True)
        browser = Browser([str(binary), "-q", "--run", "--", "./big_heap", "truth"], folder, objects)
        try:
            measure(browser)
        finally:
            browser.process.kill()
            browser.process.wait()


if __name__ == "__main__":
    main()
