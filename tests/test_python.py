"""The CPython walker, on Debian's stripped interpreter and, in the matrix, on each version that it knows."""

import json
import random
import re
import shutil
import struct
import subprocess

import pytest
from harness import check_truth, heapinspect, start

WITH_PYMALLOC = [f"python=3.{minor}" for minor in range(9, 16)]
FREE_THREADED = ["python-freethreading=3.13", "python-freethreading=3.14"]


def interpreters(packages):
    """A fixture that gives the variable which chooses a program's interpreter: Debian's, and then each package's."""
    @pytest.fixture(scope="module", params=["debian", *(pytest.param(p, marks=pytest.mark.matrix) for p in packages)])
    def fixture(request, conda):
        return {} if request.param == "debian" else {"PYTHON": str(conda(request.param) / "bin" / "python3")}
    return fixture


python, python_with_pymalloc = interpreters(WITH_PYMALLOC + FREE_THREADED), interpreters(WITH_PYMALLOC)


@pytest.fixture(scope="module")
def holders(python):
    with start("python/holders", python) as target:
        yield target


def test_classes_roots_and_garbage(launch, python):
    target = launch("python/cache", python)
    check_truth(target, via="core")
    rings = target.view("objects", "--type", "__main__.Ring", via="core")
    assert {row["state"] for row in rings} == {"garbage"}


def test_every_kind_of_holder_retains_its_contents(holders):
    check_truth(holders)


def test_pools_agree_with_pymalloc(launch, python_with_pymalloc):
    holders = launch("python/holders", python_with_pymalloc)
    [row] = [row for row in holders.view("heaps") if row["arena"] == "pymalloc"]
    assert row["system_bytes"] == int(holders.tell("system"))
    assert row["used_bytes"] == pytest.approx(int(holders.tell("used")), rel=0.001)


def test_a_sound_program_has_no_problem_and_no_leak(holders):
    done = heapinspect("--view", "problems", "--json", *holders.words())
    assert (json.loads(done.stdout)["rows"], done.stderr) == ([], "")
    assert [row for row in holders.view("leaks") if row["heap"] == "python"] == []


def test_a_path_reads_as_python(holders):
    steps = holders.view("path", "--address", holders.tell("needle"))
    assert "".join(step["via"] or "" for step in steps).replace(".__dict__", "") == \
        "__main__.record.first['kéy'][1].first[-7]"


def test_keys_are_values(holders):
    for words in ("path", "--address", holders.tell("needle")), ("fields", "--address", holders.tell("record")):
        report = heapinspect("--no-values", "--view", *words, *holders.words()).stdout
        assert "kéy" not in report and "☃" not in report


def test_fields_show_attributes(holders):
    rows = holders.view("fields", "--address", holders.tell("record"))
    found = {row["field"].strip(): (row["type"], row["value"]) for row in rows}
    if "__dict__" in found:
        rows = holders.view("fields", "--address", found["__dict__"][1].split()[0])
        found = {row["field"].strip(): (row["type"], row["value"]) for row in rows}
    expected = {"text": ("str", "'☃ man'"), "ratio": ("float", "0.1"), "big": ("int", str(-2 ** 40)),
                "flag": ("bool", "True"), "raw": ("bytes", "b'a\\x00'")}
    assert {name: found.get(name) for name in expected} == expected


def test_frames_holders_in_c_and_a_missing_decref(launch, python):
    threads = launch("python/threads", python)
    check_truth(threads)
    [row] = [row for row in threads.view("roots") if row["root"] == "worker(): batch"]
    assert (row["kind"], row["module"], row["type"]) == ("stack", "__main__", "list")
    assert row["thread"] == int(threads.tell("worker"))


def test_tasks_and_the_fields_of_c_classes(launch, python):
    target = launch("python/tasks", python)
    check_truth(target, via="save")

    def path(*options):
        return "".join(step["via"] or "" for step in target.view("path", *options, via="save"))

    [upload] = target.view("objects", "--type", "__main__.Upload", "--top", 1, via="save")
    assert re.fullmatch(r"[^+]*\._scheduled\[\d+\]\._args\[0\]\.(_callback\.__self__|_asyncio_awaited_by)"
                        r"\._coro(\.cr_frame)?\.upload", path("--address", upload["address"]).replace(".__dict__", ""))
    assert path("--address", target.tell("memo")) == "__main__.memo.cache[1]"
    [body] = target.view("objects", "--address", target.tell("body"), via="save")
    assert body["state"] == "reachable"


def test_an_int_behind_a_marked_pointer_is_no_leak(launch, python):
    check_truth(launch("python/shapes", python))


def test_an_inner_dict_is_not_merged_with_an_outer_one(launch):
    rows = launch("python/shapes").view("tree", "--root", "__main__.cache")
    assert [row["count"] for row in rows if row["type"] == "dict table"] == [1, 5_000]


def test_no_int_is_taken_for_a_chunk_of_malloc(launch):
    target = launch("python/integers")
    check_truth(target)
    assert heapinspect("--view", "heaps", *target.words()).stderr == ""


@pytest.mark.parametrize("allocator", ["malloc", "debug"])
def test_other_settings_of_the_allocator(launch, python_with_pymalloc, allocator):
    check_truth(launch("python/threads", {**python_with_pymalloc, "PYTHONMALLOC": allocator}))


@pytest.mark.parametrize("packages", [(), pytest.param(("python=3.14", "numpy=2"), marks=pytest.mark.matrix)])
def test_numpy_data_is_retained_by_its_array(launch, conda, packages):
    target = launch("python/arrays", {"PYTHON": str(conda(*packages) / "bin" / "python3")} if packages else {})
    check_truth(target)
    assert [row["heap"] for row in target.view("objects", "--address", target.tell("data"))] == ["glibc"]


def test_the_end_of_a_program(python):
    def types_at(ending):
        code = f"import os\nclass Kept: pass\nkept = [Kept() for _ in range(999)]\n{ending}"
        return heapinspect("--csv", "--run", "--", python.get("PYTHON", "/usr/bin/python3"), "-c", code)

    assert "\n__main__.Kept,python,999," in types_at("os._exit(0)").stdout
    assert "os._exit()" in types_at("").stderr


def test_a_busy_program_keeps_its_owners(launch, python):
    target = launch("python/busy", python)
    for _ in range(3):
        check_truth(target)


def test_damage_is_reported_and_the_rest_is_read(launch, python_with_pymalloc):
    target = launch("python/damaged", python_with_pymalloc)
    check_truth(target)
    problems = {(row["kind"], row["address"]) for row in target.view("problems")}
    assert problems == {("double-free", target.tell("looping")), ("damaged-header", target.tell("headless")),
                        ("broken-list", target.tell("stray_link")), ("wrong-total", target.tell("miscounted"))}


def test_scrambled_objects_crash_nothing(launch, tmp_path):
    target = launch("python/threads")
    objects = [row for row in target.view("objects", via="save") if row["heap"] == "python"]
    addresses = [int(row["address"], 16) for row in objects]
    image = target.core().read_bytes()
    table, count = struct.unpack_from("<Q", image, 32)[0], struct.unpack_from("<H", image, 56)[0]
    segments = [struct.unpack_from("<IIQQQQ", image, table + 56 * i) for i in range(count)]
    for seed in range(3):
        chance, scrambled = random.Random(seed), bytearray(image)
        for address in chance.sample(addresses, 3000):
            address += 8 * chance.randrange(-4, 12)
            wild = chance.choice([0, 1, 2 ** 63, 2 ** 64 - 1, chance.getrandbits(64), address])
            value = chance.choice([wild, chance.choice(addresses)])
            for kind, _, offset, first, _, size in segments:
                if kind == 1 and first <= address <= first + size - 8:
                    struct.pack_into("<Q", scrambled, offset + address - first, value)
        (tmp_path / "core").write_bytes(scrambled)
        assert "python" in heapinspect("--view", "heaps", tmp_path / "core", target.executable).stdout
        heapinspect("--view", "tree", "--csv", tmp_path / "core", target.executable)


@pytest.mark.matrix
@pytest.mark.parametrize("version", ["3.9", "3.14"])
def test_a_stripped_interpreter(launch, conda, tmp_path, version):
    prefix = conda(f"python={version}")
    stripped = shutil.copy(prefix / "bin" / "python3", tmp_path)
    subprocess.run(["strip", stripped], check=True)
    check_truth(launch("python/threads", {"PYTHON": stripped, "PYTHONHOME": str(prefix),
                                          "LD_LIBRARY_PATH": str(prefix / "lib")}))


@pytest.mark.matrix
def test_an_unknown_version_is_named_and_not_misread(launch, conda):
    target = launch("python/threads", {"PYTHON": str(conda("python=3.8") / "bin" / "python3")})
    done = heapinspect("--view", "heaps", "--csv", *target.words())
    assert "older than 3.9" in done.stderr
    assert "\npython," not in done.stdout


def test_findings_name_the_programs_own(launch, python):
    check_truth(launch("python/piles", python), via="save")
