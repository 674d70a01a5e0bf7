#!/usr/bin/env python3
"""Compares the CPU time of programs alone, under the recorder and under heaptrack.

Usage: bench/recorder.py [BUILD_DIRECTORY]

heaptrack is measured at its cheapest: its preload library alone, writing to /dev/null, without the processes
that its script starts to interpret and compress the trace.
"""

import glob
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNS = 3
PERL = 'for my $round (1 .. 5) { my %h; $h{"key $_"} = ["value $_" x 3] for 1 .. 100000 }'


def cpu_seconds(command: list[str], variables: dict[str, str]) -> float:
    pid = os.posix_spawnp(command[0], command, {**os.environ, **variables})
    _, status, usage = os.wait4(pid, 0)
    if status:
        sys.exit(f"{command[0]} failed with {variables}")
    return usage.ru_utime + usage.ru_stime


def compare(name: str, command: list[str], setups: list[dict[str, str]]) -> None:
    runs = [[cpu_seconds(command, setup) for setup in setups] for _ in range(RUNS)]
    alone, *others = (min(times) for times in zip(*runs))
    print(f"| {name} | {alone:.2f} s |", *(f"{time:.2f} s ({time / alone:.1f}x) |" for time in others), flush=True)


def main() -> None:
    recorder = Path(sys.argv[1] if sys.argv[1:] else HERE.parent / "build").resolve() / "libheapinspect-recorder.so"
    heaptrack = glob.glob("/usr/lib*/heaptrack/libheaptrack_preload.so")
    if not recorder.exists() or not heaptrack:
        sys.exit(f"this needs {recorder} and the package heaptrack")
    setups: list[dict[str, str]] = [{}, {"LD_PRELOAD": str(recorder)},
                                    {"LD_PRELOAD": heaptrack[0], "DUMP_HEAPTRACK_OUTPUT": os.devnull}]
    print("| program | alone | recorder | heaptrack |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/allocating"
        subprocess.run(["cc", "-O2", "-g", "-pthread", "-o", program, HERE / "allocating.c"], check=True)
        compare("2 million allocations, 1 thread", [program, "1"], setups)
        compare("2 million allocations, 4 threads", [program, "4"], setups)
    compare("Perl, filling hashes", ["perl", "-e", PERL], setups)


if __name__ == "__main__":
    main()
