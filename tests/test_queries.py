"""--sort, the view `values`, --sql and --format sqlite, against the numbers in testdata/queries.cpp."""

import csv
import io
import json
import re
import signal
import sqlite3
import subprocess
import time

import pytest
from harness import BINARY, ROOT, environment, heapinspect, start, view

SESSIONS, OPEN, STUCK, MESSAGES, KEYS, LARGE = 11000, 1000, 77, 4000, 20000, 8 << 20


@pytest.fixture(scope="module")
def chat():
    with start("queries") as target:
        yield target


def sql(target, query, *options):
    rows = json.loads(heapinspect("--json", "--sql", query, *options, *target.words("save")).stdout)["rows"]
    return [tuple(row.values()) for row in rows]


def refusal(query, *options):
    """There is no such process, so this shows that the query is judged first."""
    return heapinspect("--sql", query, *options, "-p", 2**22 + 1, status=2).stderr


def test_sort(books):
    objects = books.view("objects", via="save")
    assert books.view("objects", "--sort", "size", via="save") == sorted(objects, key=lambda row: -row["size"])
    assert books.view("types", "--sort", "count", "--top", 1, via="save")[0]["type"] == "struct page"
    names = [row["type"] for row in view("types", "--sort", "type", *books.words("save"))]
    assert names == sorted(names)


def test_sort_keeps_the_top_of_many(chat):
    top = chat.view("objects", "--sort", "size", "--top", 10, via="save")
    assert [(row["address"], row["size"]) for row in top] == sql(
        chat, "select address, size from objects order by size desc, address limit 10")
    assert top[0]["size"] >= LARGE


@pytest.mark.parametrize("words, cause", [
    (["--view", "objects", "--sort", "sise"], "it has address, size"), (["--view", "tree", "--sort", "count"], "order"),
    (["--format", "html", "--sort", "count"], "no --sort"), (["--sql", "select 1", "--type", "x"], "takes the place"),
    (["--format", "sqlite", "--type", "x"], "every row"), (["--view", "values"], "--type"),
])
def test_options_that_do_not_apply(words, cause):
    assert cause in heapinspect(*words, "core", status=2).stderr


def values(target, *options):
    rows = target.view("values", *options, via="save")
    return {(row["field"], row["value"]): (row["count"], row["retained_bytes"]) for row in rows}


def test_values_are_counted_exactly(chat):
    found = values(chat, "--type", "Session")
    counts = {key: count for key, (count, _) in found.items()}
    assert (counts["state", "CLOSED"], counts["state", "OPEN"]) == (SESSIONS - OPEN, OPEN)
    assert (counts["fd", "-1"], counts["fd", str(STUCK)]) == (SESSIONS - OPEN, 1)
    assert found["fd", str(STUCK)][1] > MESSAGES * 300
    assert counts["deadline", "empty"] == SESSIONS - OPEN and counts["hits", "1"] == SESSIONS / 2
    for key in [("balance", "-3"), ("ratio", "0.25"), ("rooms", "3 elements"), ("corner[1]", "9")]:
        assert counts[key] == SESSIONS
    [whole] = chat.view("types", "--type", "Session", via="save")
    for name in {field for field, _ in found}:
        sums = [sum(figures[i] for (field, _), figures in found.items() if field == name) for i in (0, 1)]
        assert sums == [SESSIONS, whole["retained_bytes"]], name


def test_values_of_a_list_count_no_byte_twice(chat):
    count, retained = values(chat, "--type", "Message")["text", f'"{"m" * 200}"...']
    assert count == MESSAGES and retained == pytest.approx(MESSAGES * (24 + 312), rel=0.01)


@pytest.mark.parametrize("root, key, size", [("blobs", '"key-12345"', LARGE), ("names", "-7", LARGE // 2)])
def test_the_largest_entry_of_a_map(chat, root, key, size):
    rows = [row for row in chat.view("values", "--root", root, via="save") if row["field"] == f"{root}[key]"]
    assert (rows[0]["value"], rows[0]["retained_bytes"]) == (key, pytest.approx(size, rel=0.01))
    assert sum(row["count"] for row in rows) == KEYS + (root == "names")


def test_the_keys_of_wrapped_tables_and_trees(launch):
    """Each is a Mutex<Option<...>> of 2,000 entries."""
    target = launch("rust_std")
    for root in ("app::SESSIONS", "app::ACCOUNTS"):
        rows = [row for row in target.view("values", "--root", root, via="save") if row["field"] == f"{root}[key]"]
        assert sum(row["count"] for row in rows) == 2000 and all(0 <= int(row["value"]) < 2000 for row in rows[:-1])


def test_values_and_fields_of_a_runtime(tmp_path):
    (tmp_path / "p.py").write_text("""import os
class Peer:
    def __init__(self): self.host = "near"
class Session:
    def __init__(self, id): self.id, self.state, self.peer = id, "CLOSED" if id % 10 else "OPEN", Peer()
sessions = [Session(id) for id in range(500)]
cache = {"large": bytes(1 << 20), **{str(key): bytes(100) for key in range(300)}}
os._exit(0)""")
    core = tmp_path / "core"
    heapinspect("--save", core, "--no-report", "--run", "--", "/usr/bin/python3", "-S", tmp_path / "p.py")
    rows = view("values", "--type", "__main__.Session", core)
    assert {row["value"]: row["count"] for row in rows if row["field"] == "state"} == {'"CLOSED"': 450, '"OPEN"': 50}
    first = view("values", "--root", "__main__.cache", core)[0]
    assert (first["field"], first["value"]) == ("__main__.cache[key]", '"large"')
    query = "select field(address, 'peer.host'), sum(field(address, 'id')) from objects where type = '__main__.Session'"
    assert heapinspect("--csv", "--sql", query, core).stdout.split("\n")[-2] == f"near,{sum(range(500))}"


def test_a_long_value_is_cut_between_characters(tmp_path):
    (tmp_path / "p.py").write_text("""import os
class Note:
    def __init__(self): self.text = "a" + chr(0xe9) * 50
notes = [Note() for _ in range(100)]
os._exit(0)""")
    shown = heapinspect("--view", "values", "--type", "__main__.Note", "--run", "--", "/usr/bin/python3", "-S",
                        tmp_path / "p.py", env={"LC_ALL": "C.UTF-8"}).stdout
    assert '"a' + "\xe9" * 29 + '"...' in shown


def test_every_kind_of_field(chat):
    fields = {"state": "OPEN", "is_admin": 1, "balance": -3, "ratio": 0.25, "hits": 1, "peer.host": "near.example",
              "peer->port": 80, "deadline": 1005, "rooms": 3, "rooms[2]": 30, "rooms[3]": None, "corner[1]": 9,
              "corner[2]": None, "tag": '=1+"\033[J', "outbox.text": "hello", "outbox.next": 0,
              "outbox.next.text": None}
    columns = ", ".join(f"field(address, '{path}')" for path in fields)
    query = f"select {columns}, text(field(address, 'outbox.text')) from objects "
    assert sql(chat, query + "where type = 'Session' and field(address, 'id') = 5") == [(*fields.values(), "hello")]


def test_a_misspelt_field_gets_a_warning(chat):
    query = "select field(address, 'stat') from objects where type = 'Session'"
    assert "'stat' in no object" in heapinspect("--sql", query, *chat.words("save")).stderr


def test_results_stay_data_in_every_format(chat):
    query = """select -1 as "=a,b", 0.5, null, x'00ff', field(address, 'tag') as "\033[J", size, size
               from objects where type = 'Session' and field(address, 'id') = 5"""
    heading, row = csv.reader(io.StringIO(heapinspect("--csv", "--sql", query, *chat.words("save")).stdout))
    assert heading[0] == "'=a,b" and row[:5] == ["-1", "0.5", "", "00ff", "'=1+\"\\x1b[J"]
    [row] = sql(chat, query)
    assert row[:4] == (-1, 0.5, None, "00ff") and len(row) == 7
    assert "\033" not in heapinspect("--sql", query, *chat.words("save")).stdout


def test_tables_agree_with_the_views(books):
    for name in ("types", "roots", "objects"):
        rows = books.view(name, via="save")
        assert sql(books, f"select {', '.join(rows[0])} from {name}") == [tuple(row.values()) for row in rows]
    assert sql(books, "select count(*) from objects o, fields(o.address) f "
                      "where o.type = 'struct book' and f.field = 'year'") == [(30,)]
    assert sql(books, "select distinct count_delta from types", "--baseline", books.core("save")) == [(0,)]


@pytest.mark.parametrize("table, column", [
    ("objects", "address"), ("objects", "type"), ("objects", "owner"), ("objects", "root"),
    ("pointers", "holder"), ("pointers", "target"),
])
def test_an_index_finds_what_a_scan_does(books, table, column):
    """A unary plus keeps SQLite from using the index."""
    join = f"select count(*) || ' ' || sum(a.rowid * b.rowid) from {table} a cross join {table} b on "
    [(indexed, scanned)] = sql(books, f"select ({join} b.{column} = a.{column}), ({join} +b.{column} = +a.{column})")
    assert indexed == scanned and int(indexed.split()[0]) > 300
    plan = sql(books, f"explain query plan select * from {table} where {column} = 1")[0][-1]
    assert "INDEX -1" not in plan


@pytest.mark.parametrize("query", [
    "create table t(a)", "create temp table t(a)", "delete from objects", "attach 'made' as a", "vacuum into 'made'",
    "pragma writable_schema = 1", "update sqlite_master set name = 1", "select 1; attach 'made' as a",
    "select load_extension('made')", "begin",
])
def test_a_query_only_reads(books, tmp_path, query):
    done = heapinspect("--sql", query, *books.words("save"), status=None, cwd=tmp_path)
    assert done.returncode in (1, 2) and not done.stdout and not list(tmp_path.iterdir())


def test_an_error_lists_the_tables():
    message = refusal("select sise from objects")
    assert "no such column: sise" in message and re.search(r"pointers +holder, field, target, link", message)
    assert "at most 20" in refusal("select * from objects a, objects b, objects c")
    assert "empty" in refusal("-- nothing")


def test_no_values_refuses_what_reads_memory(books):
    for call in ("field(address, 'title')", "TEXT(address)"):
        assert "--no-values" in refusal(f"select {call} from objects", "--no-values")
    for words in (["--view", "values", "--type", "struct book"], ["--sql", "select * from \"values\"('struct book')"]):
        assert "--no-values" in heapinspect(*words, "--no-values", *books.words("save"), status=None).stderr


def test_a_query_file_as_an_editor_saves_it(books, tmp_path):
    path = tmp_path / "q.sql"
    query = "-- pages\r\nselect count(*)\r\n\tfrom objects where type = 'struct page';\r\n\r\n"
    path.write_text(query, encoding="utf-8-sig")
    assert sql(books, f"@{path}") == [(300,)]
    assert "is an input" in heapinspect("--sql", f"@{path}", "-o", path, *books.words("save"), status=1).stderr
    path.write_text(query, encoding="utf-16")
    assert "UTF-16" in refusal(f"@{path}")
    assert "cannot read" in refusal(f"@{tmp_path}")


def test_interrupt_stops_a_query(books, tmp_path):
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n"
    command = [BINARY, "--sql", endless, "-o", tmp_path / "out", *books.words("save")]
    with subprocess.Popen(command, env=environment(),
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as tool:
        time.sleep(1)
        tool.send_signal(signal.SIGINT)
        assert tool.wait(60) == -signal.SIGINT and not list(tmp_path.iterdir())


def test_the_database(books, tmp_path):
    path = tmp_path / "heap.db"
    heapinspect("--format", "sqlite", "-o", path, *books.words("save"), env={"TMPDIR": str(tmp_path)})
    assert list(tmp_path.iterdir()) == [path]
    query = """pragma integrity_check; pragma user_version; select count from types where type = 'struct page';
               select count(*) from pointers p join objects o on o.address = p.target where o.type = 'struct author'"""
    printed = subprocess.run(["sqlite3", path, query], capture_output=True, text=True).stdout
    assert printed.split() == ["ok", "1", "300", "30"]
    plan = sqlite3.connect(path).execute("explain query plan select * from pointers where target = 1").fetchone()
    assert "USING INDEX" in plan[-1]


QUESTIONS = re.findall(r"^([^\n]*?)\?[^\n]*\n\n```sql\n(.*?)```", (ROOT / "docs/queries.md").read_text(), re.M | re.S)
ANSWERS = [  # the first cells of the first rows; None stands for any
    [("CLOSED", SESSIONS - OPEN), ("OPEN", OPEN)],
    [("near.example", SESSIONS * 3 // 4), ("a-host-with-a-long-name.example", SESSIONS // 4)],
    [(None, STUCK)],
    [("char[]", MESSAGES), ("Message", MESSAGES)],
    [("sessions", SESSIONS - OPEN), ("connected and sessions", OPEN)],
    [("Message", ".next", MESSAGES - 1), ("Session", ".outbox", 2)],
    [("m" * 20, MESSAGES)],
    [("key-12345", LARGE)],
    [(2 * LARGE, 1), (LARGE, 1)],
    [("a leaked line of text, long enough to be told from others",)],
]


@pytest.mark.parametrize("number", range(10))
def test_the_questions_in_the_docs(chat, number):
    assert len(QUESTIONS) == len(ANSWERS)
    rows, wanted = sql(chat, QUESTIONS[number][1]), ANSWERS[number]
    assert len(rows) >= len(wanted)
    for row, cells in zip(rows, wanted):
        assert tuple(None if cell is None else got for got, cell in zip(row, cells)) == cells


@pytest.mark.parametrize("hides_values", [False, True])
def test_a_finding_names_the_state_that_marks_a_pile(launch, tmp_path, hides_values):
    source = tmp_path / "jobs.c"
    source.write_text('''// build: cc -g "$SRC" -o "$OUT"
        #include <stdlib.h>
        #include <unistd.h>
        struct job { struct job *next; enum { WAITING, RUNNING, DONE } state; long results[30]; } *jobs;
        int main(void) {
            for (int i = 0; i < 10000; i++) {
                struct job *job = malloc(sizeof *job);
                *job = (struct job){jobs, i < 500 ? RUNNING : DONE};
                jobs = job;
            }
            char byte;
            return write(1, "ready\\n", 6) + read(0, &byte, 1) < 0;
        }''')
    explanation = launch(source).view("findings", *["--no-values"] * hides_values)[0]["explanation"]
    assert "10,000 struct job" in explanation
    assert bool(re.search(r"about (9\d|100)% have state = DONE", explanation)) != hides_values
