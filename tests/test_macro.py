"""HEAPINSPECT_SNAPSHOT: snapshots from a program's own code."""

import re
import resource
import subprocess

import pytest
from harness import BINARY, build, environment, heapinspect, view

STAGES = ["0001-start.core", "0002-loaded.core", "0003-a_b_c.core"]


def run(program, directory, preexec_fn=None, **variables):
    """Run it to its end, which it must reach whatever happens. Return the lines of its stderr."""
    env = environment(**{"PATH": str(BINARY.parent), "HEAPINSPECT_SNAPSHOTS": str(directory), **variables})
    done = subprocess.run([program.path], env=env, capture_output=True, text=True, timeout=300, preexec_fn=preexec_fn)
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr
    return done.stderr.splitlines()


def names(directory):
    return sorted(path.name for path in directory.iterdir())


def changes(before, after):
    """The types whose count differs, without `struct`, which C++ does not say."""
    return {row["type"].removeprefix("struct "): row["count_delta"]
            for row in view("types", "--baseline", before, after) if row["count_delta"]}


@pytest.mark.parametrize("compiler, flags", [("gcc", "-std=c99"), ("clang++", "-x c++ -std=c++11")])
def test_baseline_shows_exactly_what_was_made_between(tmp_path, compiler, flags):
    directory = tmp_path / "new"
    assert run(build("macro/stages", CC=compiler, FLAGS=flags), directory) == []
    assert names(directory) == STAGES
    start, loaded, last = (directory / name for name in STAGES)
    assert changes(start, loaded) == {"customer": 250, "invoice": 70}
    assert changes(loaded, last) == {"customer": -30, "invoice": 5}


def test_numbers_go_on_from_an_earlier_run_and_the_recorder_stays_out_of_the_tool(tmp_path):
    (tmp_path / "0041-old.core").touch()
    assert run(build("macro/stages"), tmp_path, LD_PRELOAD=str(BINARY.parent / "libheapinspect-recorder.so")) == []
    assert names(tmp_path) == ["0041-old.core", "0042-start.core", "0043-loaded.core", "0044-a_b_c.core"]
    counts = {row["function"]: row["count"] for row in view("sites", tmp_path / "0043-loaded.core")}
    assert (counts["add_customers"], counts["add_invoices"]) == (350, 70)


def test_threads_and_children_take_turns(tmp_path):
    assert run(build("macro/threads"), tmp_path) == []
    assert names(tmp_path) == ["0001-thread.core", "0002-thread.core", "0003-thread.core", "0004-child.core"]
    [jobs] = view("types", "--type", "struct job", tmp_path / "0002-thread.core")
    assert jobs["count"] == 3


def test_it_does_nothing_without_a_directory():
    assert run(build("macro/stages"), "", PATH="/nonexistent") == []


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize("directory, options, complaint", [
    (".", {"PATH": "/nonexistent"}, "put it on PATH"),
    ("no/such", {}, "cannot open the directory"),
    (".", {"preexec_fn": small_files}, "file size|too large"),
])
def test_a_failure_is_one_line(tmp_path, directory, options, complaint):
    lines = run(build("macro/stages"), tmp_path / directory, **options)
    assert len(lines) == len(STAGES)
    assert re.match(rf'heapinspect: no snapshot "start": .*({complaint})', lines[0])
    assert names(tmp_path) == []


@pytest.mark.parametrize("name, order", [("from_ocaml", r".*\border"), ("from_haskell", r".*\bOrder")])
def test_other_languages(tmp_path, name, order):
    assert run(build(f"macro/{name}"), tmp_path) == []
    grown = changes(tmp_path / "0001-before.core", tmp_path / "0002-after.core")
    assert [count for name, count in grown.items() if re.fullmatch(order, name)] == [5000]


def test_no_report_only_saves(launch, tmp_path):
    words = [*launch("c_declared").words(), "--no-report"]
    done = heapinspect(*words, "--save", tmp_path / "core")
    assert (done.stdout, done.stderr) == ("", "")
    assert view("objects", tmp_path / "core") == view("objects", *words[:2])
    heapinspect(*words, status=2)
    heapinspect(*words, "--save", tmp_path / "core", "--fail-on", "leaks", status=2)
