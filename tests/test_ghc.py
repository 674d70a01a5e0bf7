"""Haskell heaps, against the collector's own counters and what the programs built."""

import dataclasses
import os
import random
import re
import shlex
import struct
import subprocess

import pytest
from harness import Target, build, check_truth, heapinspect, start, view
from harness.targets import allow_inspection

MAP, KINDS, BUSY = "haskell/ghc_map", "haskell/ghc_kinds", "haskell/ghc_busy"
LINK_BYTES = 24  # a header, a pointer and an unpacked Int
MEGABLOCK = 1 << 20


@pytest.fixture(scope="module", params=["debian", pytest.param("8.10.7", marks=pytest.mark.matrix)])
def prefix(request, conda):
    """Where the compiler is; None for the one on PATH."""
    if request.param == "debian":
        return None
    folder = conda(f"ghc={request.param}")
    subprocess.run([folder / "bin/ghc-pkg", "recache"], check=True)  # as activating the environment does
    return folder


@pytest.fixture(scope="module")
def kinds(prefix):
    with start(KINDS, prefix=prefix) as target:
        yield target


@pytest.fixture(scope="module")
def roots(kinds):
    return kinds.view("roots")


@pytest.fixture(scope="module")
def objects(kinds):
    return kinds.view("objects")


def retained(rows, pattern):
    return sorted(row["retained_bytes"] for row in rows if re.fullmatch(pattern, row["root"]))


def counts(rows):
    return {row["type"]: row["count"] for row in rows if row["heap"] == "ghc"}


def only_object(target, type_name):
    [row] = target.view("objects", "--type", type_name)
    return row


def fields_at(target, address):
    return [row for row in target.view("fields", "--address", address) if row["offset"] is not None]


def fields(target, type_name):
    return fields_at(target, only_object(target, type_name)["address"])


def with_options(program, options):
    return dataclasses.replace(program, command=f"{program.command} +RTS {options}")


def malloc_level_answer(*words):
    """Returns the warnings of a run that must leave the Haskell heap out."""
    done = heapinspect("--csv", "--view", "heaps", *words)
    assert "\nglibc," in done.stdout and "\nghc," not in done.stdout
    return done.stderr


@pytest.mark.parametrize("via", ["live", pytest.param("core", marks=pytest.mark.matrix)])
def test_map_thunks_and_foreign_pointers(launch, prefix, via):
    check_truth(launch(MAP, prefix=prefix), via=via)


def test_each_kind_of_closure(kinds):
    check_truth(kinds)
    assert kinds.view("problems") == []


def test_threaded_with_debug_information(launch, prefix):
    target = launch(with_options(build(KINDS, prefix, FLAGS="-threaded -g"), "-N2 -I0"))  # no idle collection
    check_truth(target, via="gcore")
    assert retained(target.view("roots"), r"Main\.hidden") == [pytest.approx(23000 * LINK_BYTES, abs=64)]
    sites = target.view("sites")
    assert any(row["module"] == "Main" and (row["source"] or "").startswith("ghc_kinds.hs:") for row in sites)


@pytest.mark.matrix
@pytest.mark.parametrize("flags", ["-dynamic", "-debug"])
def test_other_runtimes(launch, prefix, flags):
    check_truth(launch(KINDS, prefix=prefix, FLAGS=flags))


@pytest.mark.matrix
@pytest.mark.parametrize("options", ["-G1", "-G3", "-c"])
def test_other_collector_settings(launch, prefix, options):
    check_truth(launch(with_options(build(KINDS, prefix), options)))


def test_roots_without_a_name_of_their_own(roots):
    assert retained(roots, r"Main\.<CAF 0x\w+>")[-1] == pytest.approx(23000 * LINK_BYTES, abs=64)
    assert retained(roots, "stable pointers") == [pytest.approx(24000 * LINK_BYTES, rel=0.01)]
    [threads] = retained(roots, "Haskell thread")
    assert threads > 25000 * (LINK_BYTES + 16)  # the values, and the frames that hold them


def test_modules_sum_their_variables(kinds, roots):
    [main] = [row for row in kinds.view("modules") if row["module"] == "Main"]
    assert main["retained_bytes"] == pytest.approx(sum(retained(roots, r"Main\.[^+]*")), rel=0.001)


def test_path_crosses_into_malloc(kinds, objects):
    [block] = [row for row in objects if row["heap"] == "glibc" and 70001 <= row["size"] < 75000]
    steps = kinds.view("path", "--address", block["address"])
    assert "Main.buffer" in steps[0]["via"]
    assert [step["type"] for step in steps[-3:-1]] == ["MutVar#", "GHC.ForeignPtr.ForeignPtr"]
    assert steps[-1]["via"] == ".address"


def test_paths_name_elements_and_threads(kinds, objects):
    last = [row for row in objects if row["type"] == "Main.Cell"][-1]
    steps = kinds.view("path", "--address", last["address"])
    assert fields_at(kinds, last["address"])[0]["value"] == f"Cell {int(steps[-1]['via'].strip('[]')) + 1}"
    parked = kinds.view("path", "--type", "Main.Parked")
    assert re.fullmatch(r"Haskell thread\.<ThreadId \d+>", parked[0]["via"] + parked[1]["via"])


def test_memory_that_awaits_its_finalizer_is_no_leak(objects):
    [block] = [row for row in objects if row["heap"] == "glibc" and 90001 <= row["size"] < 95000]
    assert block["state"] == "garbage"
    assert {(row["type"].startswith("? garbage"), row["state"]) for row in objects if row["heap"] == "ghc"} == {
        (True, "garbage"), (False, "reachable")}
    assert sum(row["size"] for row in objects if row["type"] == "? garbage") >= 26000 * LINK_BYTES


def test_memory_adds_up(kinds):
    with open(f"/proc/{kinds.pid}/smaps") as smaps:
        mappings = re.findall(r"^(\w+)-\w+ .*?^Rss: +(\d+) kB", smaps.read(), re.M | re.S)
    heap = sum(int(size) * 1024 for address, size in mappings if re.fullmatch("42[0-9a-f]{8}", address))
    rows = kinds.view("memory")
    assert sum(row["resident_bytes"] for row in rows if row["detail"] == "ghc") == heap
    assert sum(row["resident_bytes"] for row in rows) == pytest.approx(
        sum(int(size) * 1024 for _, size in mappings), rel=0.01)


def test_fields_show_values(kinds):
    rows = fields(kinds, "Main.Sample")
    values = ['"tea"', "[7,14,2100]", "Just 1.75", "('x',Green)", "_", "42", "3.5"]
    assert [row["value"] for row in rows[1:]] == values
    assert rows[0]["value"] == """Sample "tea" [7,14,2100] (Just 1.75) ('x',Green) _ 42 3.5"""
    assert fields_at(kinds, "Main.sample")[1]["value"].startswith('<MutVar# Sample "tea" [7,14,2100] ')


def test_fields_of_a_long_array_are_cut_short(kinds):
    rows = fields(kinds, "Array#")
    assert [(row["field"], row["value"]) for row in rows[1:3]] == [("[0]", "Cell 1"), ("[1]", "Cell 2")]
    assert rows[-1]["field"] == f"({30000 - (len(rows) - 2):,} more)"


def test_stripped(kinds, roots, tmp_path):
    stripped = tmp_path / "stripped"
    subprocess.run(["strip", "-R", ".comment", "-o", stripped, kinds.executable], check=True)
    with Target(dataclasses.replace(kinds.program, command=f'{shlex.quote(str(stripped))} "$TRUTH"'), {}) as target:
        found = counts(target.view("types"))
        assert (found["Main.Held"], found["Main.Stable"], found["Main.Parked"]) == (64000, 24000, 25000)
        assert retained(target.view("roots"), r"<CAF 0x\w+>")[-1] == retained(roots, r"Main\.bytes")[0]


@pytest.fixture(scope="module")
def lazy(prefix):
    with start("haskell/ghc_lazy", prefix=prefix) as target:
        yield target


def test_a_pile_of_thunks_is_named_by_its_maker(lazy):
    [pile] = [row["explanation"] for row in lazy.view("findings", via="save") if row["kind"] == "retention"]
    assert re.search(r"frame of Main\.serve.* keeps 20,000 Main\.Request, "
                     r"through 20,000 thunk in Main\.recordHit\d* that were never evaluated", pile)


def test_sites_from_the_info_table_map(lazy):
    [row] = lazy.view("sites", "--type", "Main.Handler", via="save")
    assert (row["function"], row["source"], row["count"]) == ("Main.register", "Main.hs:41", 3000)


def test_packed_strings_show_as_text(lazy):
    assert [row["value"] for row in fields(lazy, "Main.Strings")[1:]] == [r'"t\233a f"'] * 3


def test_outgrown_stable_pointers_and_the_peak_without_symbols(lazy, tmp_path):
    stripped = tmp_path / "stripped"
    subprocess.run(["strip", "-o", stripped, lazy.executable], check=True)
    with Target(dataclasses.replace(lazy.program, command=f'{shlex.quote(str(stripped))} "$TRUTH"'), {}) as target:
        check_truth(target)
        sizes = [re.search(r"ghc has \d+ megablocks, at its peak \d+", heapinspect(*each.words()).stdout)[0]
                 for each in (lazy, target)]
    assert sizes[0] == sizes[1]


@pytest.mark.matrix
def test_pandoc_on_ghc_9_10(launch, conda):
    target = launch("haskell/pandoc_documents", prefix=conda("pandoc=3.12.1"))
    check_truth(target)
    assert target.view("problems") == []
    [word] = target.view("objects", "--type", "Definition.Code$", "--top", 1, via="save")
    assert '"na\\239ve"' in [row["value"] for row in target.view("fields", "--address", word["address"], via="save")]


@pytest.mark.matrix
def test_shellcheck_on_ghc_9_8(conda, tmp_path):
    script, pipe = tmp_path / "script.sh", tmp_path / "pipe"
    script.write_text("#!/bin/sh\n" + "echo $unquoted\n" * 50)
    os.mkfifo(pipe)
    command = [conda("shellcheck=0.11.0") / "bin/shellcheck", "--format=json", script, pipe]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=allow_inspection) as process, open(pipe, "w"):
        found = view("types", "-p", process.pid)  # it keeps the comments on the first file as it waits for the second
        assert counts(found)["ShellCheck.Interface.PositionedComment"] == 51  # one is for the unset variable
        assert view("problems", "-p", process.pid) == []


@pytest.mark.parametrize("stop", ["loop", "call"])
def test_running_code_keeps_its_values(launch, prefix, stop):
    target = launch(BUSY, {"STOP": stop}, prefix)
    check_truth(target, via="save")
    assert "Haskell code was running" in heapinspect(*target.words("save")).stderr


def test_in_a_collection(launch, prefix):
    warnings = malloc_level_answer(*launch(BUSY, {"STOP": "collection"}, prefix).words())
    assert re.search(r"GHC [\d.]+ was in the middle of a collection", warnings)


def test_live_process_is_stopped_again_after_its_collection(launch, prefix):
    target = launch(BUSY, {"STOP": "moment"}, prefix)
    done = heapinspect("--csv", "--view", "types", *target.words())
    assert "\nMain.Later,ghc,40000," in done.stdout and "in the middle" not in done.stderr


def test_no_report_waits_for_the_collection_too(launch, prefix, tmp_path):
    words = ["--no-report", "--save", tmp_path / "core"]
    assert heapinspect(*words, *launch(BUSY, {"STOP": "moment"}, prefix).words()).stderr == ""
    assert "\nMain.Later,ghc,40000," in heapinspect("--csv", tmp_path / "core").stdout
    assert "collector at work" in heapinspect(*words, *launch(BUSY, {"STOP": "collection"}, prefix).words()).stderr


def test_unknown_version(tmp_path):
    program = build(KINDS)
    contents = program.path.read_bytes()
    [version] = set(re.findall(rb"\0GHC ([\d.]+)\0", contents))
    other = tmp_path / "other"
    other.write_bytes(contents.replace(version + b"\0", b"7" + version[1:] + b"\0"))
    other.chmod(0o700)
    with Target(dataclasses.replace(program, command=f'{shlex.quote(str(other))} "$TRUTH"'), {}) as target:
        name = f"GHC 7{version[1:].decode()}"
        assert f"{name} is not a version" in malloc_level_answer(*target.words())
        assert target.view("findings")[0]["subject"] == name


def test_non_moving_collector(launch, prefix):
    assert "non-moving collector" in malloc_level_answer(*launch(with_options(build(KINDS, prefix), "-xn")).words())


@pytest.mark.matrix
def test_profiling_build(launch):
    assert "for profiling" in malloc_level_answer(*launch(KINDS, FLAGS="-prof").words())


def test_ghci(launch):
    target = launch("haskell/ghci_session")  # Debian's only: conda-forge's looks for libc in /lib64
    done = heapinspect("--csv", "--view", "types", *target.words())
    assert re.search(r"^Ghci\d+\.Entry,ghc,50000,", done.stdout, re.M)
    assert "damaged" not in done.stderr


def file_offset(core, address):
    table, = struct.unpack_from("<Q", core, 32)
    size, count = struct.unpack_from("<HH", core, 54)
    for index in range(count):
        kind, _, offset, first, _, length = struct.unpack_from("<IIQQQQ", core, table + index * size)
        if kind == 1 and first <= address < first + length:
            return offset + address - first
    raise AssertionError(f"the core does not hold {address:#x}")


def test_damaged_value_is_reported(kinds, tmp_path):
    address = only_object(kinds, "Array#")["address"]
    core = bytearray(kinds.core().read_bytes())
    struct.pack_into("<Q", core, file_offset(core, int(address, 16) + 16), 1 << 50)  # its size
    (tmp_path / "core").write_bytes(core)
    problems = view("problems", tmp_path / "core", kinds.executable)
    assert [(row["kind"], row["address"]) for row in problems] == [("damaged-header", address)]
    found = counts(view("types", tmp_path / "core", kinds.executable))
    assert "Main.Cell" not in found and found["Main.Held"] == 64000


def test_random_damage_ends_in_an_answer(kinds, objects, tmp_path):
    unusual = [row for row in objects if row["heap"] == "ghc" and not row["type"].startswith("Main.")]
    addresses = [int(row["address"], 16) for row in unusual if row["state"] == "reachable"]
    descriptors = [address // MEGABLOCK * MEGABLOCK + address % MEGABLOCK // 4096 * 64 for address in addresses]
    intact = kinds.core().read_bytes()
    for seed in range(4):
        chance, core = random.Random(seed), bytearray(intact)
        for place in chance.sample(addresses, 40) + chance.sample(descriptors, seed):
            word = chance.choice([0, 2 ** 64 - 1, chance.getrandbits(20), chance.choice(addresses)])
            struct.pack_into("<Q", core, file_offset(core, place) + 8 * chance.randrange(7), word)
        (tmp_path / "core").write_bytes(core)
        assert any(row["heap"] == "glibc" for row in view("types", tmp_path / "core", kinds.executable))


def test_findings_name_the_programs_own(launch, prefix):
    check_truth(launch("haskell/ghc_piles", prefix=prefix), via="save")
