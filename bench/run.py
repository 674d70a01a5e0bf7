#!/usr/bin/env python3
"""Measure heapinspect's time, memory and pause. docs/performance.md has the results and explains them."""

import argparse
import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Optional

ROOT = Path(__file__).resolve().parent.parent
READ_ONCE = "import sys; f = open(sys.argv[1], 'rb', 0); b = bytearray(1 << 20)\nwhile f.readinto(b): pass"
SHAPES = {"list": 4_000_000, "graph": 4_000_000, "leaks": 4_000_000, "contexts": 10_000_000, "maps": 4_000_000,
          "buffers": 2000, "threads": 2000}
UNITS = {"buffers": "MiB", "threads": "threads"}
RECORDS = 500_000
# For each runtime, the command that builds bench/records/SOURCE as OUT if it needs one, and the one that runs it.
RUNTIMES = {
    "python": ("records.py", "", "python3 SOURCE"),
    "lua": ("records.lua", "", "lua5.4 SOURCE"),
    "luajit": ("records.lua", "", "luajit SOURCE"),
    "node": ("records.js", "", "node SOURCE"),
    "go": ("records.go", "go build -o OUT SOURCE", "OUT"),
    "ocaml": ("records.ml", "ocamlopt -g -bin-annot SOURCE -o OUT", "OUT"),
    "ghc": ("records.hs", "ghc -v0 -O -outputdir OUT.d SOURCE -o OUT", "OUT"),
}
JQ_PROGRAM = '[range($count) | {name: "record \\(.)", tags: [., . + 1]}] as $all | "ready", inputs, ($all | length)'
WHOLE_VIEWS = ["summary", "findings", "types", "roots", "tree", "leaks", "waste", "objects", "contents", "memory"]
FILTERED_VIEWS = ["path", "referrers", "holders", "values"]
REST_SECONDS = 5
OUTPUT_KEPT = 1 << 20
MEMORY_LIMIT = 750_000_000
LARGE_LIBRARY = "/usr/lib/x86_64-linux-gnu/librbd.so.1"


class Run(NamedTuple):
    seconds: float
    private_bytes: int
    output: str
    user_seconds: float


def private_bytes(pid: int) -> int:
    """The mapped core is left out: the kernel can drop its pages at any time."""
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(int(size) * 1024 for size in re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))


def run_once(command: Sequence[object]) -> Run:
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.monotonic(), 0
        child = subprocess.Popen([str(word) for word in command], stdout=output, stderr=output)
        user_before = os.times().children_user
        while child.poll() is None:
            peak = max(peak, private_bytes(child.pid))
            time.sleep(0.005)
        seconds = time.monotonic() - start
        output.seek(0)
        if child.returncode:
            sys.exit(f"{command} failed:\n{output.read()}")
        return Run(seconds, peak, output.read(OUTPUT_KEPT), os.times().children_user - user_before)


def seconds_of(command: Sequence[object]) -> float:
    """Without watching its memory, which takes time from its threads."""
    start = time.monotonic()
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return time.monotonic() - start


@contextlib.contextmanager
def started(command: Sequence[object], **variables: str) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          env={**os.environ, **variables}) as child:
        try:
            if not child.stdout or not child.stdout.readline().startswith(b"ready"):
                sys.exit(f"{command} did not start")
            yield child
        finally:
            child.kill()


@contextlib.contextmanager
def memory_limit(size: int) -> Iterator[list[str]]:
    """Yields the words that run a command with that much memory, page cache included."""
    group = re.search(r"^\d+:memory:/(.*)$", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    if not group:
        yield ["systemd-run", "--user", "--scope", "--quiet", f"--property=MemoryMax={size}",
               "--property=MemorySwapMax=0"]
        return
    folder = Path("/sys/fs/cgroup/memory", group[1], f"heapinspect-{os.getpid()}")  # version 1, which needs root
    folder.mkdir()
    try:
        (folder / "memory.limit_in_bytes").write_text(str(size))
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(folder / "cgroup.procs")]
    finally:
        folder.rmdir()


def check_sessions(run: Run, objects: int) -> None:
    if f"struct session,glibc,{objects // 6}," not in run.output:
        sys.exit(f"wrong answer at {objects} objects, so its time means nothing")


def pauses_in(output: str) -> list[float]:
    return [float(seconds) for seconds in re.findall(r"([\d.]+) s +the target's pause", output)]


def longest_wait(target: "subprocess.Popen[bytes]") -> float:
    """In ms, as the ticking thread of churning.c has seen it since the last call."""
    assert target.stdin and target.stdout
    os.write(target.stdin.fileno(), b"\n")
    return float(target.stdout.readline())


class Bench:
    def __init__(self, binary: Path, runs: int, scale: float, folder: Path) -> None:
        self.binary, self.runs, self.folder = binary, runs, folder
        self.size_factor = scale
        self.core = folder / "core"

    def compile(self, source: str) -> Path:
        program = self.folder / Path(source).stem
        if not program.exists():
            compiler = "c++" if source.endswith(".cpp") else "cc"
            subprocess.run([compiler, "-g", "-O2", "-pthread", ROOT / source, "-o", program], check=True)
        return program

    def median(self, *command: object) -> Run:
        runs = [run_once(command) for _ in range(self.runs)]
        return Run(statistics.median(run.seconds for run in runs), max(run.private_bytes for run in runs),
                   runs[0].output, statistics.median(run.user_seconds for run in runs))

    def save(self, command: Sequence[object], **variables: str) -> None:
        with started(command, **variables) as target:
            run_once([self.binary, "-p", target.pid, "--save", self.core, "--no-report"])
        os.sync()

    def sessions(self, objects: int) -> Run:
        self.save([self.compile("testdata/big_heap.c"), os.devnull], OBJECTS=str(objects))
        read = self.median(sys.executable, "-S", "-c", READ_ONCE, self.core)
        run = self.median(self.binary, "--csv", self.core)
        check_sessions(run, objects)
        print(f"{objects:>11,} objects: {run.seconds:6.2f} s, {run.seconds / read.seconds:4.1f} reads of the core, "
              f"{run.private_bytes / objects:.0f} bytes an object")
        return run

    def scale(self) -> None:
        self.sessions(1_000_000)
        self.sessions(10_000_000)

    def rested(self) -> float:
        """A virtual machine's host takes free memory back within seconds, and it is then slow to get."""
        time.sleep(REST_SECONDS)
        return run_once([self.binary, "--csv", self.core]).seconds

    def huge(self) -> None:
        small, large = [(self.sessions(objects).seconds, statistics.median(self.rested() for _ in range(self.runs)))
                        for objects in (10_000_000, 100_000_000)]
        print(f"ten times the objects take {large[0] / small[0]:.1f} times as long; after a rest, {large[1]:.1f} s "
              f"against {small[1]:.2f} s is {large[1] / small[1]:.1f} times")

    def from_disk(self, *command: object) -> Run:
        with self.core.open("rb") as core:
            os.posix_fadvise(core.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return run_once(command)

    def limited(self) -> None:
        self.save([self.compile("testdata/big_heap.c"), os.devnull], OBJECTS="10000000")
        unlimited = self.from_disk(self.binary, "--csv", self.core)
        with memory_limit(MEMORY_LIMIT) as words:
            run = self.from_disk(*words, self.binary, "--csv", self.core)
        check_sessions(run, 10_000_000)
        print(f"a core of {self.core.stat().st_size / 1e6:.0f} MB from disk: {unlimited.seconds:.1f} s, and "
              f"{run.seconds:.1f} s with {MEMORY_LIMIT / 1e6:.0f} MB of memory")

    def pause(self) -> None:
        with started([self.compile("testdata/big_heap.c"), os.devnull], OBJECTS="10000000") as target:
            outputs = [run_once([self.binary, "-p", target.pid, "--view", "heaps", "--timings"]).output
                       for _ in range(self.runs)]
        print(f"pause at 10,000,000 objects: {statistics.median(pauses_in(''.join(outputs))):.2f} s")

    def first_finding(self, *words: object) -> tuple[str, int, float]:
        """Its subject and bytes, and the longest pause in ms."""
        path = self.folder / "findings"
        run = run_once([self.binary, "--view", "findings", "--json", "--timings", "-o", path, *words])
        first = json.loads(path.read_text())["rows"][0]
        return first["subject"], first["bytes"], 1e3 * max(pauses_in(run.output))

    def brief(self, mode: str = "") -> None:
        """A target of 4 GB, whose 8 threads allocate all the time. With a mode they also replace its records."""
        with started(["nice", self.compile("testdata/safety/churning.c")], RECORDS=str(self.scaled(4_000_000)),
                     THREADS="8", MODE=mode, TICK="1") as target:
            subject, size, pause = self.first_finding("-p", target.pid)
            print(f"full pause: {pause:.0f} ms, {subject} keeps {size:,} bytes")
            for _ in range(self.runs):
                longest_wait(target)
                other, other_size, pause = self.first_finding("--max-pause", 10, "-p", target.pid)
                print(f"--max-pause 10: {pause:.0f} ms, {other} keeps {other_size / size:.2%} of that; the longest "
                      f"that a thread waited, for any reason, was {longest_wait(target):.0f} ms", flush=True)

    def churn(self) -> None:
        self.brief("table")

    def scaled(self, count: int) -> int:
        return round(count * self.size_factor)

    def report_core(self, name: str) -> None:
        run = self.median(self.binary, "--csv", self.core)
        summary = run_once([self.binary, "-q", "--json", "--view", "summary", self.core]).output
        [objects] = [row["value"] for row in json.loads(summary)["rows"] if row["key"] == "objects"]
        print(f"{name:>8}, {objects:>10,} objects: {run.seconds:5.2f} s, {run.user_seconds:5.2f} s of user time, "
              f"{run.private_bytes / objects:.0f} bytes an object", flush=True)

    def real(self) -> None:
        self.save(["jq", "-rn", "--unbuffered", "--argjson", "count", self.scaled(1_700_000), JQ_PROGRAM])
        self.report_core("jq")

    def runtimes(self) -> None:
        for name, (file, build, run) in RUNTIMES.items():
            source, program = shutil.copy(ROOT / "bench/records" / file, self.folder), str(self.folder / name)
            build_words, run_words = ([word.replace("SOURCE", source).replace("OUT", program) for word in line.split()]
                                      for line in (build, run))
            if not shutil.which((build_words or run_words)[0]):
                print(f"{name:>8}: skipped; it is not installed")
                continue
            if build_words:
                subprocess.run(build_words, check=True)
            self.save([*run_words, self.scaled(RECORDS)])
            self.report_core(name)

    def views(self) -> None:
        runs: dict[str, list[Run]] = {name: [] for name in WHOLE_VIEWS + FILTERED_VIEWS}
        for objects in (self.scaled(1_000_000), self.scaled(10_000_000)):
            self.save([self.compile("testdata/big_heap.c"), os.devnull], OBJECTS=str(objects))
            for name in runs:
                words = ["--type", "struct event"] if name in FILTERED_VIEWS else []
                runs[name].append(self.median(self.binary, "--csv", "--view", name, *words, self.core))
        for name, (small, large) in runs.items():
            print(f"{name:>10}: {large.seconds:5.2f} s; for ten times the objects, "
                  f"{large.user_seconds / small.user_seconds:4.1f} times the user time and "
                  f"{large.private_bytes / small.private_bytes:4.1f} times the memory")

    def query(self) -> None:
        count = self.scaled(10_000_000)
        self.save([self.compile("bench/shapes.cpp"), "list", count])
        query = "select field(address, 'number') % 10, count(*) from objects where type = 'Node' group by 1"
        extra = sorted(seconds_of([self.binary, "--csv", "--sql", query, self.core])
                       - seconds_of([self.binary, "--csv", "--sql", "select 1", self.core]) for _ in range(self.runs))
        print(f"group by over {count:,} objects: {statistics.median(extra):.1f} s after the analysis, "
              f"from {extra[0]:.1f} to {extra[-1]:.1f}")

    def series(self) -> None:
        with started([self.compile("testdata/big_heap.c"), os.devnull], OBJECTS=str(self.scaled(200_000))) as target:
            few, many = (run_once([self.binary, "-p", target.pid, "--interval", 0.01, "--count", count]).private_bytes
                         for count in (5, 50))
        print(f"memory for 5 snapshots: {few / 1e6:.1f} MB; for 50: {many / 1e6:.1f} MB")

    def shapes(self) -> None:
        for shape, count in SHAPES.items():
            seconds = []
            for size in (count // 4, count):
                self.save([self.compile("bench/shapes.cpp"), shape, size])
                seconds.append(self.median(self.binary, "--csv", self.core).seconds)
            print(f"{shape:>8}, {count:>9,} {UNITS.get(shape, 'objects')}: {seconds[1]:5.2f} s, "
                  f"{seconds[1] / seconds[0]:.1f} times as long as for a quarter of that")

    def small(self) -> None:
        with started([self.compile("bench/shapes.cpp"), "list", 100]) as target:
            print(f"a small process: {self.median(self.binary, '-p', target.pid).seconds:.2f} s")

    def dwarf(self) -> None:
        if not Path(LARGE_LIBRARY).exists():
            print("large debug information: skipped; install librbd1-dbg and gdb")
            return
        with started([self.compile("bench/shapes.cpp"), "list", 100], LD_PRELOAD=LARGE_LIBRARY) as target:
            ours = self.median(self.binary, "-p", target.pid)
        gdb = self.median("gdb", "-nx", "-batch", "-ex", "ptype librbd::ImageCtx", LARGE_LIBRARY)
        print(f"large debug information: {ours.seconds:.2f} s; gdb loads it and prints a type in {gdb.seconds:.2f} s")


def main(arguments: Optional[Sequence[str]] = None) -> None:
    parts: dict[str, Callable[[Bench], None]] = {
        "scale": Bench.scale, "pause": Bench.pause, "shapes": Bench.shapes, "small": Bench.small,
        "brief": Bench.brief, "churn": Bench.churn, "real": Bench.real, "runtimes": Bench.runtimes,
        "views": Bench.views, "query": Bench.query, "series": Bench.series,
        "dwarf": Bench.dwarf, "limited": Bench.limited, "huge": Bench.huge}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"any of {', '.join(parts)} (default: all; huge needs 20 GB of memory and 10 GB of disk)")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/heapinspect")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1,
                        help="multiplies the sizes of brief, churn, real, runtimes, views, query and series")
    options = parser.parse_args(arguments)
    if set(options.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as folder:
        for name in options.parts or parts:
            parts[name](Bench(options.binary, options.runs, options.scale, Path(folder)))
            sys.stdout.flush()


if __name__ == "__main__":
    main()
