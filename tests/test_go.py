"""The Go walker, on Debian's Go and, in the matrix, on each later design of its heap."""

import collections
import json
import re
import subprocess

import pytest
from harness import build, check_truth, heapinspect, start
from harness.scramble import check_scrambled

VERSIONS = ["1.21", "1.23", "1.26"]


@pytest.fixture(scope="module", params=["debian", *(pytest.param(v, marks=pytest.mark.matrix) for v in VERSIONS)])
def prefix(request, conda):
    return None if request.param == "debian" else conda(f"go-nocgo={request.param}")


@pytest.fixture(scope="module")
def holders(prefix):
    with start("go/holders", prefix=prefix) as target:
        yield target


def test_every_kind_of_holder_retains_its_contents(holders):
    check_truth(holders, via="save")


def test_a_stripped_program_keeps_its_types_and_goroutines(launch, prefix):
    target = launch("go/holders", prefix=prefix, FLAGS="-s -w")
    check_truth(target, via="save")
    assert " of main.main" in target.view("roots", via="save")[0]["root"]


def test_garbage_is_told_from_live_data(holders):
    rows = holders.view("objects", "--type", "main.Litter", via="save")
    assert [row["state"] for row in rows] == ["garbage"] * 100


def test_a_sound_program_has_no_problem(holders):
    done = heapinspect("--view", "problems", "--json", *holders.words("save"))
    assert (json.loads(done.stdout)["rows"], done.stderr) == ([], "")


def test_paths_read_as_go(holders):
    def path(address):
        return "".join(step["via"] or "" for step in holders.view("path", "--address", address, via="save"))

    assert path(holders.tell("body")) == "main.events[3].Body"
    assert path(holders.tell("session")) == f'main.store.byToken["token-{7:024}"]'
    labels = [row["label"].strip() for row in holders.view("tree", "--root", "awaitReply", via="save")]
    assert ".request" in labels and ".Payload" in labels


def test_fields_show_values(holders):
    rows = holders.view("fields", "--address", holders.tell("session"), via="save")
    expected = {"Token": ("string", f'"token-{7:024}"'), "Ratio": ("float64", "0.25"), "Count": ("int32", "-7"),
                "Admin": ("bool", "true")}
    assert expected.items() <= {row["field"]: (row["type"], row["value"]) for row in rows}.items()


def test_running_goroutines_keep_their_locals(launch, prefix):
    target = launch("go/busy", prefix=prefix)
    for _ in range(3):
        rows = target.view("objects", "--type", "main.Kept")
        assert collections.Counter(row["state"] for row in rows) == {"reachable": 15000}


def test_a_dead_variable_of_a_running_goroutine_takes_nothing(launch, prefix):
    labels = [row["label"].strip() for row in launch("go/busy", prefix=prefix).view("tree", "--root", "main.linger")]
    assert "main.linger" in labels[0] and ".dead" not in labels


def test_the_runtimes_tables_begin_on_a_page_that_was_never_written(launch):
    def with_pads(count):
        program = build("go/padded", PADS=str(count))
        symbols = subprocess.run(["nm", program.path], capture_output=True, text=True, check=True).stdout
        return program, int(re.search(r"(\w+) . runtime.firstmoduledata", symbols)[1], 16) % 4096 // 512

    program, eighth = with_pads(15 - with_pads(8)[1])
    assert eighth == 7
    rows = launch(program).view("types", "--type", "^main.Kept$")
    assert [(row["heap"], row["count"]) for row in rows] == [("go", 1000)]


def test_memory_from_malloc_belongs_to_its_go_value(launch):
    check_truth(launch("go/images"), via="gcore")


def test_scrambled_objects_crash_nothing(holders, tmp_path):
    check_scrambled(holders, "go", tmp_path, seeds=2)


def test_findings_name_the_programs_own(launch, prefix):
    check_truth(launch("go/piles", prefix=prefix), via="save")
