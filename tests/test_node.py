"""The V8 walker, on the host's Node.js and, in the matrix, on conda-forge's later ones."""

import collections
import json
import subprocess

import pytest
from harness import check_truth, heapinspect, start, view
from harness.scramble import check_scrambled, stored_segments

VERSIONS = ["22", "24", "26"]


@pytest.fixture(scope="module", params=["host", *(pytest.param(v, marks=pytest.mark.matrix) for v in VERSIONS)])
def node(request, conda):
    """The variable that chooses a program's runtime. Debian 12's own is too old, so conda-forge's may stand in."""
    found = subprocess.run("node --version", shell=True, capture_output=True, text=True).stdout
    if request.param == "host" and "v20" <= found < "v27":
        return {}
    return {"NODE": str(conda(f"nodejs={request.param.replace('host', '20')}") / "bin" / "node")}


@pytest.fixture(scope="module")
def holders(node):
    with start("node/holders", node) as target:
        yield target


def address_of(target, name):
    return target.view("objects", "--type", f"^{name}$", via="save")[0]["address"]


def states(target, name):
    return collections.Counter(row["state"] for row in target.view("objects", "--type", f"^{name}$"))


def test_every_kind_of_holder_retains_its_contents(holders):
    check_truth(holders, via="save")
    assert [states(holders, name)["reachable"] for name in ("Page", "Article")] == [2000, 2100]


def test_what_was_freed_is_not_garbage(holders):
    """The program has just collected, so little has died since."""
    sizes = collections.Counter()
    for row in holders.view("objects", via="save"):
        sizes[row["heap"], row["state"]] += row["size"]
    assert sizes["v8", "garbage"] < sizes["v8", "reachable"] / 25


def test_a_sound_program_has_no_problem(holders):
    done = heapinspect("--view", "problems", "--json", *holders.words("save"))
    assert (json.loads(done.stdout)["rows"], done.stderr) == ([], "")


def test_a_path_reads_as_javascript(holders):
    words = "path", "--address", address_of(holders, "Needle")
    path = "".join(step["via"] or "" for step in holders.view(*words, via="save"))
    assert path == "holders.js: record.first['secret'][1]"
    assert "secret" not in heapinspect("--no-values", "--view", *words, *holders.words("save")).stdout


def test_fields_show_properties(holders):
    rows = holders.view("fields", "--address", address_of(holders, "Settings"), via="save")
    expected = {"name": "'Zoë ☃'", "ratio": "0.25", "count": "-7", "flag": "true", "p": "null"}
    assert expected.items() <= {row["field"]: row["value"] for row in rows}.items()


def test_garbage_and_counts_agree_with_v8(launch, node):
    target = launch("node/holders", node)
    target.tell("drop")
    assert states(target, "Litter") == {"garbage": 1000}
    names = "Page", "Article", "Promise", "Buffer", "ArrayBuffer"
    rows = target.view("objects", "--type", f"^({'|'.join(names)})$")
    ours = collections.Counter(row["type"] for row in rows if row["state"] == "reachable")
    theirs = json.loads(target.tell("census"))
    assert ours == pytest.approx({name: theirs[name] for name in names}, abs=25)


def test_a_stray_pointer_to_a_map_is_no_object(launch, node, tmp_path):
    target = launch("node/holders", node)
    target.tell("drop")
    litter = {int(row["address"], 16): row["size"] for row in target.view("objects", "--type", "^Litter$", via="save")}
    # The neighbours are wiped. One more must come before them, as some objects' sizes are taken from the next map.
    stray, size = next((at, n) for at, n in litter.items() if all(at + step * n in litter for step in (-2, -1, 1)))
    image = bytearray(target.core().read_bytes())
    [at] = [offset + stray - first for offset, first, length in stored_segments(image) if 0 <= stray - first < length]
    image[at - size:at], image[at + size:at + 2 * size] = bytes(size), bytes(size)
    (tmp_path / "core").write_bytes(image)
    rows = view("objects", "--type", "^Litter$", tmp_path / "core", target.executable)
    assert {int(row["address"], 16) for row in rows} == litter.keys() - {stray - size, stray, stray + size}


def test_workers_and_modules(launch, node):
    target = launch("node/workers", node)
    check_truth(target)
    assert states(target, "InHand")["reachable"] == 700  # a move may have left a dead copy behind


def test_scrambled_objects_crash_nothing(holders, tmp_path):
    check_scrambled(holders, "v8", tmp_path, seeds=2)


def test_findings_name_the_programs_own(launch, node):
    check_truth(launch("node/piles", node), via="save")
