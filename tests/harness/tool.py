"""Runs the binary under test."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence

from .programs import ROOT

BINARY = Path(os.environ.get("HEAPINSPECT", ROOT / "build" / "heapinspect")).resolve()
SANITIZER_STATUS = 99
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|: runtime error: ")
TIMEOUT_SECONDS = 300

Row = dict[str, Any]


def environment(**variables: str) -> dict[str, str]:
    """The binary's environment: no network, and an exit status of their own for the sanitizers."""
    env = {name: value for name, value in os.environ.items() if name != "DEBUGINFOD_URLS"}
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        env[name] = f"{env.get(name, '')}:exitcode={SANITIZER_STATUS}:print_stacktrace=1"
    return {**env, **variables}


def heapinspect(*words: object, status: Optional[int] = 0, env: Optional[Mapping[str, str]] = None,
                under: Sequence[object] = (), **options: Any) -> "subprocess.CompletedProcess[Any]":
    """Run it, maybe under another command, and insist on the exit status (None: any but a crash).

    Other options go to subprocess.run.
    """
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    if options.setdefault("text", True):
        options.setdefault("encoding", "utf-8")
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("timeout", TIMEOUT_SECONDS)
    command = [str(word) for word in (*under, BINARY, *words)]
    done = subprocess.run(command, stderr=subprocess.PIPE, env=environment(**(env or {})), **options)
    errors = done.stderr if options["text"] else done.stderr.decode(errors="replace")
    story = f"{' '.join(command)} exited with {done.returncode}:\n{errors}"
    assert done.returncode >= 0 and done.returncode != SANITIZER_STATUS and not SANITIZER_REPORT.search(errors), story
    assert status is None or done.returncode == status, story
    return done


def view(name: str, *words: object, **options: Any) -> list[Row]:
    """The rows of a view, from its JSON: sizes are numbers, addresses are text, an unknown number is None."""
    rows: list[Row] = json.loads(heapinspect("--json", "--view", name, *words, **options).stdout)["rows"]
    return rows
