"""Text, CSV and JSON: their columns, their escapes, and output files."""

import csv
import io
import json
import re

import pytest

from harness import heapinspect, view

COLUMNS = {
    "summary": "key,value",
    "types": "type,heap,count,shallow_bytes,retained_bytes,evidence",
    "roots": "root,kind,module,type,address,retained_count,retained_bytes,thread",
    "modules": "module,retained_count,retained_bytes",
    "tree": "id,parent,depth,label,type,count,shallow_bytes,retained_bytes",
    "objects": "address,size,heap,type,evidence,state,retained_bytes",
    "path": "path,count,step,via,address,type",
    "referrers": "via,address,type",
    "fields": "offset,field,type,value",
    "leaks": "type,heap,count,shallow_bytes,retained_bytes,cycle,example",
    "heaps": "heap,arena,used_count,used_bytes,free_count,free_bytes,system_bytes,peak_bytes,"
             "free_resident_bytes,trimmable_bytes",
    "threads": "thread,name,frame,function,source,retained_bytes",
}
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def arguments(books, name):
    address = ["--address", "shelf"] if name in ("path", "referrers", "fields") else []
    return ["--view", name, *address, *books.words("save")]


def read_csv(*words):
    return list(csv.DictReader(io.StringIO(heapinspect("--csv", *words).stdout)))


@pytest.mark.parametrize("name", COLUMNS)
def test_csv_and_json_hold_the_same_rows(books, name):
    rows = read_csv(*arguments(books, name))
    document = json.loads(heapinspect("--json", *arguments(books, name)).stdout)
    assert ",".join(rows[0]).startswith(COLUMNS[name])  # new columns come last
    assert document["view"] == name and document["warnings"] == []
    assert len(rows) == len(document["rows"])
    for row, typed in zip(rows, document["rows"]):
        assert list(row) == list(typed)
        for column in row.keys() - {"name"}:
            assert row[column] == ("" if typed[column] is None else str(typed[column]))


@pytest.mark.parametrize("name", COLUMNS)
def test_text_is_plain_when_piped(books, name):
    done = heapinspect(*arguments(books, name))
    assert len(done.stdout.splitlines()) >= 2 and not CONTROL.search(done.stdout)
    assert done.stderr == ""


def test_default_views(books):
    words = books.words("save")
    assert heapinspect(*words).stdout == heapinspect("--view", "summary", *words).stdout
    assert heapinspect("--csv", *words).stdout == heapinspect("--format", "csv", "--view", "types", *words).stdout
    assert json.loads(heapinspect("--format", "json", *words).stdout)["view"] == "types"


def test_text_has_human_sizes_and_25_rows(books):
    [page] = books.view("types", "--type", "struct page")
    assert f"{page['shallow_bytes'] / 1024:.1f} KiB" in heapinspect(*arguments(books, "types")).stdout
    assert len(re.findall(r" 0x[0-9a-f]+ ", heapinspect(*arguments(books, "objects")).stdout)) == 25


def test_csv_cells_cannot_run_as_formulas_or_escapes(books):
    output = heapinspect("--csv", *arguments(books, "threads"), text=False).stdout.decode()
    [name] = {row["name"] for row in csv.DictReader(io.StringIO(output)) if row["function"] == "reader"}
    assert name.startswith("'=1+1,\"a\"")
    assert not CONTROL.search(output)


@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_strings_of_the_target_are_escaped(books, form):
    [author] = books.view("objects", "--type", "struct author")
    output = heapinspect("--format", form, "--view", "fields", "--address", author["address"], *books.words()).stdout
    assert not CONTROL.search(output)  # and it was valid UTF-8
    assert "[2J" in output and "-65" in output


def test_output_is_the_same_at_every_number_of_jobs(launch):
    words = launch("c_declared").words("save")
    for name in ("objects", "tree", "roots"):
        outputs = {heapinspect("--csv", "--view", name, "-j", jobs, *words).stdout for jobs in (1, 2, 5)}
        assert len(outputs) == 1 and outputs.pop().count("\n") > 5


def test_output_file_has_what_stdout_would(books, tmp_path):
    report = tmp_path / "report.csv"
    report.write_text("older and longer\n" * 1000)
    assert heapinspect("--csv", "-o", report, *books.words("save")).stdout == ""
    assert report.read_text() == heapinspect("--csv", *books.words("save")).stdout
    assert list(tmp_path.iterdir()) == [report]


def test_failure_leaves_the_output_file_alone(tmp_path):
    report = tmp_path / "report"
    report.write_text("older")
    heapinspect("-o", report, tmp_path / "absent.core", status=1)
    assert report.read_text() == "older" and list(tmp_path.iterdir()) == [report]


def test_output_never_replaces_an_input(books, tmp_path):
    core, link = tmp_path / "core", tmp_path / "link"
    heapinspect("--save", core, *books.words())
    link.symlink_to(core)
    for output in (core, link):
        assert heapinspect("-o", output, core, status=None).returncode in (1, 2)
    assert view("types", core) == books.view("types")


def test_a_full_disk_is_an_error(books):
    with open("/dev/full", "w") as full:
        assert "No space left" in heapinspect("--csv", *books.words("save"), stdout=full, status=1).stderr


def test_timings_cover_the_baseline(books):
    done = heapinspect("--timings", "--csv", "--baseline", books.core("save"), *books.words())
    assert "s  baseline: finding types" in done.stderr and "s  finding types" in done.stderr


def test_timings_go_to_stderr(books):
    done = heapinspect("--timings", "--json", *books.words())
    assert json.loads(done.stdout)["rows"] and re.search(r"pause|stopped", done.stderr)
