"""Each view's rows and filters, on a heap whose every object is known (testdata/c_books.c)."""

import collections
import os

import pytest

from harness import heapinspect

BOOKS, PAGES, LOST = 30, 10, 50
ON_THE_SHELF = ("shelf", "book", "page", "author", "text")


class Made:
    """What the program says that it allocated, by name and in order."""

    def __init__(self, truth):
        self.addresses, self.sizes = collections.defaultdict(list), collections.defaultdict(list)
        for name, address, size in (line.split("\t") for line in truth.read_text().splitlines()):
            self.addresses[name].append(address)
            self.sizes[name].append(int(size))

    def bytes(self, *names):
        return sum(sum(self.sizes[name]) for name in names)

    def bytes_under_books(self):
        return self.bytes("book", "page") + sum(self.sizes["text"][1:])  # the first text is the author's


@pytest.fixture(scope="module")
def made(books):
    return Made(books.truth)


def by(column, rows):
    return {row[column]: row for row in rows}


def pick(row, *columns):
    return tuple(row[column] for column in columns)


def test_summary_adds_up_the_objects(books):
    summary = {row["key"]: row["value"] for row in books.view("summary")}
    objects = books.view("objects")
    assert summary["objects"] == len(objects)
    assert summary["heap_bytes"] == sum(row["size"] for row in objects)
    assert summary["typed_bytes"] == sum(row["size"] for row in objects if not row["type"].startswith("?"))
    assert summary["leaked_bytes"] == sum(row["size"] for row in objects if row["state"] == "leaked")
    assert summary["resident_bytes"] > 0
    assert summary["problems"] == 0


def test_first_screen_names_the_largest_owner_and_types(books):
    screen = heapinspect(*books.words()).stdout
    assert "  shelf\n" in screen and "struct shelf" in screen and "leak" in screen


def test_types(books, made):
    rows = books.view("types")
    columns = ("heap", "count", "shallow_bytes", "retained_bytes", "evidence")
    types = by("type", rows)
    assert pick(types["struct book"], *columns) == (
        "glibc", BOOKS, made.bytes("book"), made.bytes_under_books(), "declared")
    assert pick(types["struct page"], *columns) == (  # a page under another page counts once
        "glibc", BOOKS * PAGES, made.bytes("page"), made.bytes("page"), "declared")
    assert types["struct shelf"]["retained_bytes"] == made.bytes(*ON_THE_SHELF)


def test_roots(books, made):
    rows = books.view("roots")
    roots = by("root", rows)
    assert pick(roots["shelf"], "kind", "module", "type", "retained_count", "retained_bytes") == (
        "global", "c_books", "struct shelf *", 3 + BOOKS * (2 + PAGES), made.bytes(*ON_THE_SHELF))
    assert [roots[name]["retained_bytes"] for name in ("desk", "window") if name in roots] == [made.bytes("lamp")]
    assert pick(roots["reader(): draft"], "kind", "retained_bytes") == ("stack", made.bytes("note"))
    retained = [row["retained_bytes"] for row in rows]
    assert retained == sorted(retained, reverse=True)
    assert sum(retained) == sum(row["size"] for row in books.view("objects") if row["state"] == "reachable")


def test_modules(books, made):
    rows = books.view("modules")
    assert rows[0]["module"] == "c_books"
    assert rows[0]["retained_bytes"] == made.bytes(*ON_THE_SHELF, "lamp", "note")
    assert sum(row["retained_bytes"] for row in rows) == sum(row["retained_bytes"] for row in books.view("roots"))


def test_tree_merges_siblings_and_runs(books, made):
    rows = books.view("tree", "--root", "shelf")
    types, ids = by("type", rows), by("id", rows)
    parents = {row["type"]: ids[row["parent"]]["type"] for row in rows[2:]}
    assert parents["struct book"] == parents["struct author"] == "struct shelf"  # no one book owns the author
    assert parents["struct page"] == "struct book"
    assert pick(types["struct book"], "count", "retained_bytes") == (BOOKS, made.bytes_under_books())
    assert pick(types["struct page"], "count", "shallow_bytes") == (BOOKS * PAGES, made.bytes("page"))
    assert "pages" in types["struct page"]["label"]


def test_tree_rows_retain_themselves_and_their_children(books):
    rows = books.view("tree")
    for row in rows:
        children = [child for child in rows if child["parent"] == row["id"]]
        assert all(child["depth"] == row["depth"] + 1 for child in children)
        assert row["retained_bytes"] == (row["shallow_bytes"] or 0) + sum(c["retained_bytes"] for c in children)


def test_depth_and_top_prune_the_tree(books):
    whole, shallow = books.view("tree"), books.view("tree", "--depth", 2)
    assert [row["label"] for row in shallow] == [row["label"] for row in whole if row["depth"] < whole[0]["depth"] + 2]
    largest = books.view("tree", "--root", "shelf", "--top", 1)
    assert [row["type"] for row in largest[1:]] == ["struct shelf", "struct book", "struct page"]


def test_objects_come_by_address(books, made):
    rows = books.view("objects")
    addresses = [int(row["address"], 16) for row in rows]
    assert addresses == sorted(set(addresses))
    objects = by("address", rows)
    for name in ("shelf", "book", "page", "author", "lamp", "note"):
        for address, size in zip(made.addresses[name], made.sizes[name]):
            assert pick(objects[address], "size", "type", "state") == (size, f"struct {name}", "reachable")


def test_path_to_an_address(books, made):
    third_page_of_first_book = made.addresses["page"][PAGES - 3]
    rows = books.view("path", "--address", third_page_of_first_book)
    chain = made.addresses["shelf"] + made.addresses["book"][:1] + made.addresses["page"][PAGES - 3:PAGES][::-1]
    assert [row["address"] for row in rows[-5:]] == chain
    assert "shelf" in rows[0]["via"]
    assert [row["via"] for row in rows[-4:]] == [".books[0]", ".pages", ".next", ".next"]


def test_paths_to_a_type(books):
    rows = books.view("path", "--type", "struct book")
    assert {pick(row, "path", "count") for row in rows} == {(rows[0]["path"], BOOKS)}
    assert [row["type"] for row in rows[-2:]] == ["struct shelf", "struct book"]


def test_referrers(books, made):
    rows = books.view("referrers", "--address", made.addresses["author"][0])
    assert [row["address"] for row in rows if row["type"] == "struct book"] == made.addresses["book"]
    assert {row["via"] for row in rows if row["type"] == "struct book"} == {".author"}
    assert {"desk", "window"} <= {row["via"] for row in books.view("referrers", "--address", "desk")}


def test_fields(books, made):
    heading, *rows = books.view("fields", "--address", made.addresses["book"][7])
    assert heading["type"] == "struct book"
    assert [(row["offset"], row["field"].lstrip("."), row["type"]) for row in rows] == [
        (0, "title", "char *"), (8, "pages", "struct page *"), (16, "author", "struct author *"),
        (24, "year", "int"), (28, "binding", "enum binding"), (32, "price", "double")]
    title, _, author, year, binding, price = (row["value"] for row in rows)
    assert "A History of Heaps" in title and made.addresses["author"][0] in author
    assert (year, binding, price) == ("1907", "CLOTH", "12.5")


def test_leaks(books, made):
    first = books.view("leaks")[0]
    assert LOST - 1 <= first["count"] <= LOST  # a stale word may hold the last
    assert first["shallow_bytes"] == first["count"] * made.sizes["lost"][0]
    assert first["retained_bytes"] == first["shallow_bytes"] + first["count"] * made.sizes["lost part"][0]
    assert first["example"] in made.addresses["lost"]


def test_heaps_agree_with_mallinfo(books, made):
    rows = [row for row in books.view("heaps") if row["heap"] == "glibc"]
    objects = [row for row in books.view("objects") if row["heap"] == "glibc"]
    assert len(rows) == 2  # an arena for each thread
    assert sum(row["system_bytes"] for row in rows) == made.bytes("system")
    assert sum(row["used_count"] for row in rows) == len(objects)
    assert sum(row["used_bytes"] for row in rows) == sum(row["size"] for row in objects)


def test_threads(books, made):
    rows = books.view("threads")
    assert {row["thread"] for row in rows} == {int(tid) for tid in os.listdir(f"/proc/{books.pid}/task")}
    frames = by("function", rows)
    assert pick(frames["main"], "thread", "name") == (books.pid, "c_books")
    assert frames["main"]["frame"] == frames["truth_ready"]["frame"] + 1
    assert "c_books.c:" in frames["reader"]["source"]
    assert frames["reader"]["retained_bytes"] == made.bytes("note")


@pytest.mark.parametrize("pattern, expected", [
    ("struct book", {"struct book"}),
    ("book|lamp", {"struct book", "struct lamp"}),
    ("^struct (page|note)$", {"struct page", "struct note"}),
    ("char[]", {"char[]"}),  # a name, though no valid expression
])
def test_type_filter(books, pattern, expected):
    for name in ("types", "objects"):
        assert {row["type"] for row in books.view(name, "--type", pattern) if row["type"][0] != "?"} == expected


def test_root_filter(books, made):
    assert sum(row["size"] for row in books.view("objects", "--root", "shelf")) == made.bytes(*ON_THE_SHELF)
    assert [row["type"] for row in books.view("types", "--root", "draft")] == ["struct note"]
    assert [row["type"] for row in books.view("types", "--root", "desk|window")] == ["struct lamp"]
    assert books.view("objects", "--root", "shelf", "--type", "struct lamp") == []


def test_address_filter(books, made):
    [shelf] = made.addresses["shelf"]
    for address in (shelf, hex(int(shelf, 16) + 17), "shelf"):
        assert [row["address"] for row in books.view("objects", "--address", address)] == [shelf]


@pytest.mark.parametrize("name", ["types", "roots", "objects"])
def test_top_keeps_the_first_rows(books, name):
    assert books.view(name, "--top", 2, via="save") == books.view(name, via="save")[:2]


def test_depth_alone_chooses_the_tree(books):
    words = ["--depth", 2, *books.words("save")]
    assert heapinspect(*words).stdout == heapinspect("--view", "tree", *words).stdout


@pytest.mark.parametrize("top", [1, 4])
def test_top_sets_the_length_of_the_summarys_lists(books, top):
    *_, roots, types = heapinspect("--top", top, *books.words("save")).stdout.split("\n\n")
    assert len(roots.splitlines()) == len(types.splitlines()) == 1 + top


def test_paths_along_a_chain_of_many_types(launch, tmp_path):
    length, source = 1000, tmp_path / "chain.c"
    source.write_text("\n".join([
        '// build: cc -g "$SRC" -o "$OUT"', "#include <stdlib.h>", "#include <unistd.h>",
        *(f"struct t{i} {{ struct t{i + 1} *next; long number; }};" for i in range(length)), "struct t0 *head;",
        "int main(void) { void **end = (void **)&head;",
        f"for (int i = 0; i < {length}; i++) end = *end = calloc(1, 16);",
        'char byte; return write(1, "ready\\n", 6) + read(0, &byte, 1) < 0; }']))
    rows = launch(source).view("path", "--type", "struct t.*")
    ends = {row["path"]: row for row in rows}.values()
    assert {(row["type"], row["step"]) for row in ends} == {(f"struct t{i}", i + 1) for i in range(length)}
    assert len(rows) < 100_000 + 10 * length and rows[-9]["via"] == f"({length + 1 - 8} steps)"
