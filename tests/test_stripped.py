"""What can be said about a program that has no debug information."""
import gzip
import re
import subprocess
from pathlib import Path

import pytest
from harness import heapinspect, start, view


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
    (410, "string headers"),  # and what their blocks held before is not quoted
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
    (401, "session:*:token=hunter-two;user=*"), (402, "Window title *"), (403, None), (404, None),
])
def test_shared_text(contents, count, text):
    assert pile(contents, count)["text"] == text


def test_text_inside_one_large_buffer(contents):
    assert (contents[0]["count"], contents[0]["text"]) == (1, "WARN retry * failed")


def test_descriptions_are_no_types(stripped):
    summary = {row["key"]: row["value"] for row in stripped.view("summary", via="save")}
    typed = [row for row in stripped.view("types", via="save") if not row["type"].startswith("?")]
    assert summary["typed_bytes"] == sum(row["shallow_bytes"] for row in typed if row["heap"] != "mmap")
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


@pytest.fixture(scope="module")
def broker():
    with start("c_broker") as target:
        yield target


def test_first_finding_counts_the_entries_and_quotes_their_text(broker):
    first = broker.view("findings", via="save")[0]
    assert first["bytes"] == pytest.approx(8000 * (56 + 40 + 504), rel=0.01)
    assert "keeps 8,000 list nodes of 56 B" in first["explanation"]
    quotes = re.findall(r'"(.*?)"', first["explanation"])
    assert sorted(quotes) == ["Authorization:*", "lobby-display", "sensors/boiler-room/nort*"]


@pytest.mark.parametrize("flags", ["", "-DBACKWARD"])
def test_a_list_is_one_pile_whatever_malloc_gave_its_nodes(launch, flags):
    first = launch("c_scrollback", FLAGS=flags).view("findings")[0]
    assert first["bytes"] == pytest.approx(20000 * (24 + 88 + 24 + 200), rel=0.02)
    count = int(re.search(r"keeps ([\d,]+) doubly linked nodes of 24 B", first["explanation"])[1].replace(",", ""))
    assert count == pytest.approx(20000, rel=0.01)


def test_a_pile_under_many_holders_counts_and_quotes_them(launch):
    target = launch("c_sweep")
    assert '; its 100 holders have the text "transient analysis *"' in target.view("findings")[0]["explanation"]
    assert "transient" not in target.view("findings", "--no-values")[0]["explanation"]


def test_text_in_cells_behind_a_time_and_interned_text_are_quoted(launch):
    first = launch("c_terminal").view("findings")[0]
    assert re.findall(r'"(.*?)"', first["explanation"]) == ["*building unit *", "compiler-output"]


def test_a_global_is_named_after_the_call_that_made_its_value(launch):
    roots = [row["root"] for row in launch("c_terminal").view("roots") if " from " in row["root"]]
    assert len(roots) == 1 and re.fullmatch(r"c_terminal\+0x\w+ from gzopen(64)?\(\)", roots[0])


def outputs(target, *options):
    for name in ("summary", "tree", "waste"):
        yield heapinspect("--view", name, *options, *target.words("save"), text=False).stdout
    for name in ("html", "folded", "massif", "pprof"):
        export = heapinspect("--format", name, *options, *target.words("save"), text=False).stdout
        yield gzip.decompress(export) if name == "pprof" else export


def test_only_contents_shows_a_shared_secret(broker):
    assert not any(b"swordfish" in output for output in outputs(broker))
    assert "Authorization: Bearer swordfish; reading=*" in [row["text"] for row in broker.view("contents", via="save")]


def test_no_values_withholds_all_text(broker):
    body = broker.view("objects", "--containing", "swordfish", via="save")[0]["address"]
    more = [heapinspect("--no-values", *words, *broker.words("save"), text=False).stdout
            for words in (["--view", "contents"], ["--address", body], ["--view", "path", "--address", body])]
    for output in [*outputs(broker, "--no-values"), *more]:
        assert not re.search(b"Authoriz|swordfish|sensors|lobby", output)
    assert "8,000 list nodes" in broker.view("findings", "--no-values", via="save")[0]["explanation"]


def advice(target):
    return {row["kind"]: row["explanation"] for row in target.view("findings", via="save") if not row["bytes"]}


def build_id(path):
    return re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", path], text=True))[1]


def test_advice_for_a_program_of_ones_own(broker):
    found = advice(broker)
    assert list(found) == ["debug-info"]
    assert build_id(broker.executable) in found["debug-info"] and "debuginfod" not in found["debug-info"]


@pytest.mark.parametrize("release, words", [
    ('NAME="Debian"\nVERSION_ID="12"\nID=debian\n', ["'mq-server-dbgsym=1:2.0-1+b1'", "debuginfod.debian.net"]),
    ("ID=fedora\n", ["'debuginfo(build-id) = {id}'", "debuginfod.fedoraproject.org"]),
    ('ID="rocky"\nID_LIKE="rhel centos fedora"\n', ["'debuginfo(build-id) = {id}'"]),
    ("ID=homemade\n", ["build ID {id}"]),
])
def test_advice_names_the_distributions_package(broker, tmp_path, release, words):
    """The snapshot is made to say that the program was /usr/sbin/..., in a system that the sysroot stands for."""
    ours = str(broker.executable).encode()
    theirs = b"/usr/sbin/".ljust(len(ours) - len("/mqd"), b"b") + b"/mqd"
    (tmp_path / "core").write_bytes(Path(broker.core("save")).read_bytes().replace(ours, theirs))
    files = {
        theirs.decode(): Path(broker.executable).read_bytes(),
        "/etc/os-release": release.encode(),
        "/var/lib/dpkg/info/mq-server:amd64.list": b"/.\n/sbin\n" + theirs[len("/usr"):] + b"\n",
        "/var/lib/dpkg/info/mqd.list": theirs + b".conf\n",
        "/var/lib/dpkg/status": b"Package: mq-server-doc\nVersion: 9\n\nPackage: mq-server\nVersion: 1:2.0-1+b1\n",
    }
    for name, content in files.items():
        (tmp_path / name[1:]).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name[1:]).write_bytes(content)
    [row] = [row for row in view("findings", "--sysroot", tmp_path, tmp_path / "core") if row["kind"] == "debug-info"]
    for word in words:
        assert word.format(id=build_id(broker.executable)) in row["explanation"]


def test_a_leak_that_shows_nothing_calls_for_the_recorder(launch):
    target = launch("c_broker", env={"CAUSE": "leak"})
    assert "--record" in advice(target)["record"]
