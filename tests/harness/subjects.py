"""The programs in testdata/safety/, which hold a list of nodes, and the cores that they leave."""

import collections
import contextlib
import os
import re
import struct
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Iterator

import pytest

from .targets import Target
from .tool import view

AWKWARD, DAMAGED = "safety/awkward", "safety/damaged"
NODES, NODE_BYTES = 2000, 40

PT_LOAD, PT_NOTE = 1, 4
PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")
Segment = collections.namedtuple("Segment", "type flags offset address physical stored size align")
Places = collections.namedtuple("Places", "first last mark")


def parse_places(line: str) -> Places:
    return Places(*(int(word, 16) for word in line.split()))


def places(target: Target) -> Places:
    """The ends of the list, and the address or thread that the mode is about."""
    return parse_places(target.tell("where"))


def count_nodes(*words: object, **options: Any) -> int:
    return sum(row["count"] for row in view("types", *words, **options) if row["type"] == "struct node")


def count_untyped_nodes(*words: object, **options: Any) -> int:
    rows = view("objects", *words, **options)
    return sum(row["heap"] == "glibc" and row["size"] == NODE_BYTES for row in rows)


def soon(condition: Callable[[], object], seconds: float = 60) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True


def thread_statuses(pid: int) -> Iterator[dict[str, str]]:
    for path in Path(f"/proc/{pid}/task").glob("*/status"):
        with contextlib.suppress(OSError):  # the thread has ended
            yield dict(re.findall(r"^(\w+):\s+(\S+)", path.read_text(), re.M))


def thread_states(pid: int) -> set[str]:
    return {status["State"] for status in thread_statuses(pid)}


def tracers(pid: int) -> set[int]:
    return {int(status["TracerPid"]) for status in thread_statuses(pid)} - {0}


def segments(image: bytes) -> list[Segment]:
    """The program headers of a 64-bit core."""
    (offset,), (count,) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<H", image, 56)
    table = image[offset:offset + count * PROGRAM_HEADER.size]
    return [Segment(*fields) for fields in PROGRAM_HEADER.iter_unpack(table)]


def offset_of(image: bytes, address: int) -> int:
    [segment] = [s for s in segments(image) if s.type == PT_LOAD and 0 <= address - s.address < s.stored]
    return int(segment.offset + address - segment.address)


def in_mount_namespace() -> list[str]:
    """The words that run a command with mounts of its own. Skips the test where that is refused, as in a chroot."""
    words = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*words, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot make a mount namespace")
    return words
