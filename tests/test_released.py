"""What users stored or wrote against the release keeps working."""
import lzma
import re

import pytest
from harness import ROOT, TESTDATA, check_truth, heapinspect, start, view
from test_plugin import build_plugin

RELEASED = TESTDATA / "released"
COLUMNS = {name: columns for name, *columns in map(str.split, (RELEASED / "columns.txt").read_text().splitlines())}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    executable = tmp_path_factory.mktemp("released") / "sample"
    executable.write_bytes(lzma.decompress((RELEASED / "sample.xz").read_bytes()))
    return [RELEASED / "snapshot.core.xz", executable]


def test_snapshot(snapshot):
    roots = {row["root"]: row for row in view("roots", *snapshot)}
    assert roots["orders"]["retained_count"] == 600
    assert "main" in [row["function"] for row in view("threads", *snapshot)]
    assert {row["kind"] for row in view("problems", *snapshot)} <= {"missing-file"}  # the recorder's library


def test_recorders_table(snapshot):
    assert {row["source"]: row["count"] for row in view("sites", *snapshot) if row["function"] == "place_order"} == {
        "sample.c:18": 300, "sample.c:19": 300}


def test_hints(snapshot):
    [row] = view("types", "--hints", RELEASED / "hints", "--type", "struct parcel", *snapshot)
    assert (row["count"], row["evidence"]) == (300, "hint")


def test_plugin(tmp_path):
    header = (RELEASED / "heapinspect_walker.h").read_text()
    with start("plugin/pool") as target:
        check_truth(target, "--walker", build_plugin(tmp_path, ROOT / "client" / "example_walker.c", header),
                    recall=100, precision=100)


def test_options_and_formats():
    text = heapinspect("--help").stdout
    options = (RELEASED / "options.txt").read_text().splitlines()
    assert [option for option in options if not re.search(rf"^ +{option}  ", text, re.M)] == []
    assert {*"text csv json pprof massif folded html".split()} <= {*re.search("Formats: (.*)", text)[1].split()}


@pytest.mark.parametrize("name", COLUMNS)
def test_new_columns_come_last(snapshot, name):
    goal = ["--address", "orders"] if name in ("path", "referrers", "fields") else []
    header = heapinspect("--csv", "--view", name, *goal, *snapshot).stdout.split("\n")[0].split(",")
    assert header[:len(COLUMNS[name])] == COLUMNS[name]
