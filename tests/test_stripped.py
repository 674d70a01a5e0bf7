"""What can be said about a program that has no debug information."""
import re
import subprocess

import pytest
from harness import heapinspect, start


@pytest.fixture(scope="module")
def stripped():
    with start("cpp_stripped") as target:
        yield target


@pytest.fixture(scope="module")
def contents(stripped):
    return stripped.view("contents", via="save")


def pile(rows, count):
    [row] = [row for row in rows if row["count"] == count]
    return row


@pytest.mark.parametrize("count, description", [
    (2001, "list nodes with the handler on_timeout()"),
    (2002, "ring nodes"),
    (2003, "tree nodes"),
    (2004, "chained nodes"),
    (2005 + 1, "std::map or std::set nodes"),  # the map itself has the size and the links of a node
    (301, 'blocks labelled "query-plan"'),
    (302, 'blocks labelled "disk-driver"'),
    (303, "blocks containing Codec"),
    (101, "blocks with mostly zeros"),
    (102, "blocks full of floating-point numbers"),
    (103, "blocks full of compressed or random data"),
    (104, "blocks full of PNG images"),
    (9, "blocks cut into records of 320 B"),
])
def test_a_pile_is_one_row_that_says_what_it_is(contents, count, description):
    row = pile(contents, count)
    assert (row["description"], row["text"]) == (description, None)
    assert row["type"].startswith("?")


def test_tables_of_pointers(contents):
    assert [row["size"] for row in contents if row["description"] == "hash table"] == [2048 * 8 + 8]
    assert any(row["description"] == "pointer array" and 401 * 8 <= row["size"] < 404 * 8 for row in contents)


def test_leaked_blocks_are_traced_to_their_library(contents):
    assert any(row["count"] in (6, 7) and "from libz.so" in (row["description"] or "") for row in contents)


@pytest.mark.parametrize("count, text", [
    (401, "session:*:token=hunter-two;user=*"), (402, "Window title *"), (403, None),
])
def test_shared_text(contents, count, text):
    assert pile(contents, count)["text"] == text


def test_text_inside_one_large_buffer(contents):
    assert (contents[0]["count"], contents[0]["text"]) == (1, "WARN retry * failed")


def test_descriptions_are_no_types(stripped):
    summary = {row["key"]: row["value"] for row in stripped.view("summary", via="save")}
    typed = [row for row in stripped.view("types", via="save") if not row["type"].startswith("?")]
    assert summary["typed_bytes"] == sum(row["shallow_bytes"] for row in typed)
    assert not any(word in row["type"] for row in typed for word in ("Codec", "query-plan", "on_timeout"))


def test_fields_show_what_addresses_lead_to(stripped, contents):
    def values(count):
        rows = stripped.view("fields", "--address", pile(contents, count)["example"], via="save")
        return {row["offset"]: row["value"] for row in rows}
    assert values(301)[16].endswith(' -> "query-plan"')
    assert re.search(r' -> cpp_stripped\+0x\w+ -> "disk-driver"$', values(302)[8])
    assert values(303)[16].endswith(" -> vtable of Codec")


@pytest.mark.parametrize("flags", ["", "-no-pie -fno-pie"])
def test_unnamed_globals_can_be_looked_up_in_the_debug_file(launch, stripped, flags):
    target = launch("cpp_stripped", FLAGS=flags) if flags else stripped
    listing = subprocess.run(["nm", "-C", f"{target.executable}.full"], capture_output=True, text=True).stdout
    address = {name: int(value, 16) for value, name in re.findall(r"^(\w+) [bd] (\w+)$", listing, re.M)}
    counts = {row["root"]: row["retained_count"] for row in target.view("roots", via="save")}
    assert counts[f"timer_add(): data+{address['timers']:#x}"] == 2001
    assert counts[f"cpp_stripped+{address['index_root']:#x}"] == 2003
    assert counts[f"cpp_stripped+{address['kept']:#x}"] > 2500, "an array is one variable"


def test_all_unnamed_globals_of_a_module_have_one_name_too(stripped):
    roots = stripped.view("roots", "--root", "data of cpp_stripped", via="save")
    assert {2001, 2002, 2003} < {row["retained_count"] for row in roots}
    leaks = stripped.view("leaks", "--ignore-root", "data of cpp_stripped", via="save")
    assert sum(row["count"] for row in leaks) > 5 * 2000


@pytest.mark.parametrize("text, count", [("token=hunter-two", 401), ("session:14:", 1), ("no such text", 0)])
def test_containing(stripped, text, count):
    assert len(stripped.view("objects", "--containing", text, via="save")) == count
    assert sum(row["count"] for row in stripped.view("types", "--containing", text, via="save")) == count


@pytest.mark.parametrize("words, message", [
    (["--containing", "x", "--no-values"], "--no-values"),
    (["--containing", ""], "not empty"),
    (["--containing", "x", "--view", "memory"], "does not apply"),
])
def test_containing_is_refused(stripped, words, message):
    assert message in heapinspect(*words, *stripped.words("save"), status=2).stderr
