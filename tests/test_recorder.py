"""The recorder, --record, and the sites that they give."""

import collections
import platform
import re
import shutil
import struct
import subprocess

import pytest
from harness import BINARY, build, check_truth, environment, heapinspect, view

RECORDER = BINARY.parent / "libheapinspect-recorder.so"
PRELOAD = {"LD_PRELOAD": str(RECORDER)}
MAGIC = b"hirecord"


def check_sites(rows, truth):
    """The functions that the truth names have exactly the sites that it lists."""
    wanted = collections.Counter()
    for function, line, count in (line.split("\t") for line in truth.read_text().splitlines()):
        wanted[function, line] += int(count)
    functions = {function for function, _ in wanted}
    assert functions
    assert {(row["function"], row["source"].split(":")[1]): row["count"]
            for row in rows if row["function"] in functions} == wanted


@pytest.mark.parametrize("compiler, flags, via",
                         [("gcc", "-O2", "live"), ("gcc", "-O0", "save"), ("clang", "-O2", "core")])
def test_malloc_family_wrappers_and_threads(launch, compiler, flags, via):
    target = launch("recorder/sites", env=PRELOAD, CC=compiler, FLAGS=flags)
    rows = target.view("sites", via=via)
    check_sites(rows, target.truth)
    assert "churn" not in [row["function"] for row in rows]
    assert {row["module"] for row in rows if row["function"] == "worker"} == {"sites"}


def test_a_mapping_has_no_site(launch):
    rows = launch("c_planted", env={**PRELOAD, "CAUSE": "mmap"}).view("sites")
    assert [(row["function"], row["count"]) for row in rows] == [("map_scratch", 1)]


def test_a_child_keeps_its_parents_sites(launch):
    target = launch("recorder/sites", env={**PRELOAD, "FORK": "1"})
    assert target.pid != target.process.pid
    check_sites(target.view("sites"), target.truth)


def test_wrappers_are_known_by_name_without_dwarf(launch):
    rows = launch("recorder/sites", env=PRELOAD, FLAGS="-O2 -g0").view("sites")
    counts = {row["function"]: row["count"] for row in rows}
    assert counts["worker"] == 4000
    assert not {"xmalloc", "xstrdup", "scratch_malloc"} & counts.keys()


@pytest.mark.parametrize("flags, allocator", [("-O2", ""), ("-O0", ""), ("-O2", "libjemalloc.so.2")])
def test_operator_new_and_containers(launch, flags, allocator):
    target = launch("recorder/operators", env={"LD_PRELOAD": f"{RECORDER} {allocator}"}, FLAGS=flags)
    check_sites(target.view("sites"), target.truth)
    assert ("jemalloc" in {row["heap"] for row in target.view("heaps")}) == bool(allocator)


def test_cxx_loaded_privately_by_c(launch):
    target = launch("recorder/host", env=PRELOAD)
    check_sites(target.view("sites"), target.truth)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other processors use the compiler's unwinder")
def test_wrong_unwind_tables_do_not_crash_the_program(launch):
    target = launch("recorder/false_tables", env=PRELOAD)
    check_sites(target.view("sites"), target.truth)


def test_it_anchors_nothing(launch):
    check_truth(launch("c_census", env=PRELOAD))


def test_it_changes_no_other_answer(launch):
    plain, recorded = launch("c_declared"), launch("c_declared", env=PRELOAD)
    for name, columns in [("types", ["type", "heap", "count", "shallow_bytes", "retained_bytes"]),
                          ("roots", ["root", "retained_count", "retained_bytes"]),
                          ("leaks", ["type", "count", "retained_bytes"]),
                          ("heaps", ["heap", "arena", "used_count", "used_bytes", "free_count", "free_bytes"]),
                          ("problems", ["kind"])]:
        before, after = ([[row[column] for column in columns] for row in target.view(name)]
                         for target in (plain, recorded))
        assert before == after, name
    assert [row["category"] for row in recorded.view("memory") if row["detail"] == "recorder"] == ["heap-overhead"]


def test_it_needs_only_the_c_library():
    dynamic = subprocess.run(["readelf", "-dlW", RECORDER], capture_output=True, text=True, check=True).stdout
    assert all(name.startswith(("libc.", "libdl.", "ld-")) for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic))
    assert " TLS " not in dynamic


def test_record_and_run(tmp_path):
    truth = tmp_path / "truth"
    check_sites(view("sites", "--record", "--run", "--", build("recorder/sites").path, truth), truth)


def test_record_keeps_what_else_is_preloaded():
    asan_allows_it = {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    done = heapinspect("--record", "--run", "--", "sh", "-c", "echo $LD_PRELOAD",
                       env={"LD_PRELOAD": "libm.so.6", **asan_allows_it})
    assert f"{RECORDER}:libm.so.6\n" in done.stderr


def test_record_needs_run_and_the_library(launch, tmp_path):
    assert "LD_PRELOAD" in heapinspect("--record", *launch("c_declared").words(), status=2).stderr
    alone = subprocess.run([shutil.copy(BINARY, tmp_path), "--record", "--run", "--", "true"], env=environment(),
                           capture_output=True, text=True)
    assert alone.returncode == 1 and f"cannot find {RECORDER.name}" in alone.stderr


@pytest.mark.parametrize("field, value, complaint", [
    (1, 99, "is of version 99"),
    (2, 8, "table is not in the snapshot"),
    (4, 5, "no room for 5 allocations"),
])
def test_a_header_that_is_not_as_expected_gets_a_warning(launch, field, value, complaint):
    core = launch("c_declared", env=PRELOAD).core()
    image = bytearray(core.read_bytes())
    for header in re.finditer(MAGIC + struct.pack("<Q", 1), bytes(image)):
        struct.pack_into("<Q", image, header.start() + 8 * field, value)
    core.write_bytes(image)
    assert complaint in heapinspect("--view", "types", core).stderr
