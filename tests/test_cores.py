"""Cores as people have them: packed, cut short, old, damaged, or no cores at all."""

import dataclasses
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, environment, heapinspect, start, view
from harness.subjects import (AWKWARD, NODES, PROGRAM_HEADER, PT_LOAD, PT_NOTE, Places, Segment, count_nodes,
                              count_untyped_nodes, in_mount_namespace, offset_of, places, segments)

NT_FILE = 0x46494C45


@dataclasses.dataclass
class Clean:
    core: Path
    image: bytes
    executable: Path
    places: Places


@pytest.fixture(scope="module")
def clean():
    with start(AWKWARD, {"MODE": "blocked"}) as target:
        where, core = places(target), target.core("core")
        yield Clean(core, core.read_bytes(), target.executable, where)


@pytest.fixture
def write(tmp_path):
    def write_input(content):
        (tmp_path / "input").write_bytes(content)
        return tmp_path / "input"

    return write_input


def packed(command, image):
    return subprocess.run([*command.split(), "-c"], input=image, capture_output=True, check=True).stdout


@pytest.mark.parametrize("command", ["zstd", "zstd --long=31", "pzstd", "gzip -1", "xz -0", "lz4"])
def test_a_packed_core(clean, write, command):
    assert view("heaps", write(packed(command, clean.image))) == view("heaps", clean.core)


def test_a_core_through_a_pipe(clean):
    piped = heapinspect("--view", "heaps", "-", input=packed("zstd", clean.image), text=False)
    assert piped.stdout.decode() == heapinspect("--view", "heaps", clean.core).stdout


def test_unpacking_never_fills_the_disk(clean, write, tmp_path):
    small = tmp_path / "small"
    small.mkdir()
    script = 'mount -t tmpfs -o size=64m none "$TMPDIR" && exec "$@"'
    done = subprocess.run([*in_mount_namespace(), "sh", "-c", script, "sh", BINARY, write(packed("zstd", clean.image))],
                          env=environment(TMPDIR=str(small)), capture_output=True, text=True)
    assert done.returncode == 1 and "set TMPDIR" in done.stderr, done.stderr


def test_the_executable_may_come_first_or_have_any_name(clean, tmp_path):
    odd = shutil.copy(clean.executable, tmp_path / "mon démon d'été $1")
    assert count_nodes("--fail-on", "leaks,problems", odd, clean.core) == NODES


def test_more_segments_than_the_header_can_count(clean, write):
    image = bytearray(clean.image)
    note, *loads = segments(image)
    pages = [Segment(PT_LOAD, 0, 0, (1 << 32) + i * 8192, 0, 0, 4096, 4096) for i in range(70_000)]
    table_at, table = len(image), [note, *pages, *loads]
    image += b"".join(PROGRAM_HEADER.pack(*segment) for segment in table)
    struct.pack_into("<QQ", image, 32, table_at, len(image))  # e_phoff, e_shoff
    struct.pack_into("<HHHH", image, 56, 0xFFFF, 64, 1, 0)  # e_phnum to e_shstrndx
    image += struct.pack("<IIQQQQIIQQ", 0, 0, 0, 0, 0, 1, 0, len(table), 0, 0)  # the count is sh_info
    assert count_nodes(write(image)) == NODES


def test_notes_that_are_listed_again_and_again(clean, write):
    table = segments(clean.image)
    image = bytearray(clean.image)
    struct.pack_into("<Q", image, 32, len(image))
    struct.pack_into("<H", image, 56, len(table) + 1000)
    image += b"".join(PROGRAM_HEADER.pack(*segment) for segment in table)
    image += PROGRAM_HEADER.pack(*table[0]._replace(stored=len(clean.image))) * 1000
    assert table[0].type == PT_NOTE
    threads = [row["value"] for core in (write(image), clean.core) for row in view("summary", core)
               if row["key"] == "threads"]
    assert threads[0] <= 2 * threads[1]


def test_a_snapshot_of_a_later_version_is_refused(launch, write):
    image = launch(AWKWARD).core("save").read_bytes()
    later = image.replace(b"HEAPINSPECT\0\1", b"HEAPINSPECT\0\3", 1)
    assert "format version 3" in heapinspect(write(later), status=1).stderr


def test_a_core_that_lost_its_stack(clean, write):
    stack = max((s for s in segments(clean.image) if s.flags & 2), key=lambda s: s.address)
    core = write(clean.image[:stack.offset])
    assert count_nodes(core) == NODES
    assert view("leaks", core) == []
    assert [row["kind"] for row in view("problems", core)] == ["missing-memory"]
    assert "cannot be decided" in heapinspect("--fail-on", "leaks", core, status=1).stderr


def test_a_core_that_ends_in_its_heap(clean, write):
    core = write(clean.image[:offset_of(clean.image, clean.places.first + NODES // 4 * 48)])
    assert abs(count_nodes(core, clean.executable) - NODES // 4) <= 1
    assert [row["kind"] for row in view("problems", core)] == ["missing-memory"]


def test_an_archive_that_ends_early(clean, write):
    whole = packed("gzip -1", clean.image)
    assert "truncated" in heapinspect("--view", "heaps", write(whole[:len(whole) // 2]), status=None).stderr


@pytest.mark.parametrize("has_headers", [True, False])
def test_an_old_core_with_no_files_at_hand(launch, write, has_headers):
    target = launch("c_census")
    image = bytearray(target.core("core").read_bytes())
    image[(at := image.index(struct.pack("<I4s", NT_FILE, b"CORE"))):at + 4] = b"none"
    for segment in segments(image):
        if not has_headers and image.startswith(b"\x7fELF", segment.offset):
            image[segment.offset] = 0
    core = write(image.replace(b"/lib", b"/not"))  # the loader's list has the paths too
    states = {int(row["address"], 16): row["state"] for row in view("objects", core)}
    claims = [line.split("\t") for line in target.truth.read_text().splitlines()]
    found = {kind: [states.get(int(claim[1], 16)) for claim in claims if claim[0] == kind]
             for kind in ("object", "freed", "leaked")}
    assert set(found["object"]) == {"reachable"} and set(found["freed"]) == {None}
    assert found["leaked"].count("leaked") > 0.98 * len(found["leaked"])


def test_what_is_no_core(clean, write, tmp_path):
    for content, words in [(b"", "is empty"), (b"Segmentation fault\n" * 9, "is not an ELF core"),
                           (clean.image[:200], "truncated inside its headers"),
                           (clean.image[:18] + b"\x15" + clean.image[19:], "processor that heapinspect does not know")]:
        assert words in heapinspect(write(content), status=1).stderr
    assert "is a directory" in heapinspect(tmp_path, status=1).stderr
    assert "No such file" in heapinspect(tmp_path / "absent", status=1).stderr
    assert "not a core" in heapinspect(clean.executable, status=1).stderr


def test_a_core_whose_executable_is_gone(launch, tmp_path, clean):
    executable = Path(shutil.copy(clean.executable, tmp_path / "vanished"))
    core = launch(AWKWARD, {"EXECUTABLE": str(executable)}).core("gcore")
    executable.unlink()
    assert count_untyped_nodes(core) == NODES
    [problem] = view("problems", core)
    assert problem["kind"] == "missing-file" and "vanished" in problem["detail"]


@pytest.mark.parametrize("seed, name", enumerate(["summary", "tree", "leaks", "threads", "memory"] * 2))
def test_random_damage_gives_an_answer_or_an_error(clean, write, seed, name):
    chance, image = random.Random(seed), bytearray(clean.image)
    note = next(s for s in segments(image) if s.type == PT_NOTE)
    heap = offset_of(image, clean.places.first)
    part = [range(note.offset), range(note.offset, note.offset + note.stored), range(heap - 1024, heap + 4096)]
    for offset in chance.choices([at for at in part[seed % 3] if image[at]], k=16):
        image[offset] = chance.randrange(256)
    done = heapinspect("--csv", "--view", name, write(image), clean.executable, status=None)
    assert done.stdout if done.returncode == 0 else done.returncode == 1 and done.stderr
