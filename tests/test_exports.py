"""pprof, massif, folded and html, each opened with the program that it is for."""

import collections
import html
import json
import os
import pty
import re
import subprocess

import pytest
from harness import heapinspect, start
from harness.chromium import use_in_chromium

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
ODD_NAMES = ["</li></script><script>document.title=1</script>", "<img src=x onerror=alert(1)>&amp;", "[u8; 4]",
             "closure#0", "worker 12", "café\n\x1b[2J", "std::vector<int>"]
FILTERS = [[], ["--root", "^shelf$"], ["--type", "struct book"], ["--root", "^shelf$", "--type", "struct page"]]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done


def export(target, form, folder, *options):
    path = folder / f"heap.{form}"
    heapinspect("--format", form, "-o", path, *options, *target.words("save"))
    return path


def number(text):
    return int(text.replace(",", ""))


def expected_roots(books, options):
    """What `roots` gives each name, and the unreachable objects, which it leaves out."""
    sizes = collections.Counter()
    for row in books.view("roots", *options, via="save"):
        sizes[row["root"]] += row["retained_bytes"]
    if not options:
        sizes["(leaked)"] = sum(row["shallow_bytes"] for row in books.view("leaks", via="save"))
    assert sizes["shelf"] >= allocated(books, "page")
    return sizes


def allocated(books, kind):
    objects = (line.split("\t") for line in books.truth.read_text().splitlines())
    return sum(int(size) for name, _, size in objects if name == kind)


def read_flame_graph(path):
    done = run("perl", FLAMEGRAPH, "--countname=bytes", "--minwidth=0", path)
    assert done.stderr == ""
    boxes = re.findall(r'<title>(.*) \(([\d,]+) bytes, [\d.]+%\)</title><rect x="[\d.]+" y="([\d.]+)"', done.stdout)
    levels = sorted({float(y) for _, _, y in boxes}, reverse=True)
    return [(levels.index(float(y)), html.unescape(name), number(size)) for name, size, y in boxes]


def read_ms_print(path):
    printed = run("ms_print", "--threshold=0", path).stdout
    nodes = re.findall(r"^([| ]*(?:->)?)[\d.]+% \(([\d,]+)B\) (.*)$", printed, re.M)
    return [(len(indent) // 2, name, number(size)) for indent, size, name in nodes]


def read_page(path):
    nodes = []
    for parent, size, name in re.findall(r"<li data-frame=(\d+),\d+,\d+,(\d+)>(.*?)</li>", path.read_text("utf-8")):
        nodes.append((nodes[int(parent)][0] + 1 if nodes else 0, html.unescape(name), int(size)))
    return nodes


READERS = {"folded": read_flame_graph, "massif": read_ms_print, "html": read_page}  # each gives (depth, name, bytes)


def level(nodes, wanted):
    sizes = collections.Counter()
    for depth, name, size in nodes:
        if depth == wanted:
            sizes[name] += size
    return sizes


def pprof_top(path, *options):
    """By name: (flat, cumulative)."""
    done = run("go", "tool", "pprof", "-top", "-nodefraction=0", *options, path,
               env={**os.environ, "HOME": path.parent})
    assert done.stderr == ""
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.*)$", done.stdout, re.M)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


@pytest.fixture(scope="module")
def odd():
    with start("exports/names", env={"NAMES": json.dumps(ODD_NAMES)}) as target:
        yield target


@pytest.mark.parametrize("options", FILTERS, ids=" ".join)
@pytest.mark.parametrize("form", READERS)
def test_totals_agree_with_roots(books, tmp_path, form, options):
    nodes = READERS[form](export(books, form, tmp_path, *options))
    roots = expected_roots(books, options)
    assert level(nodes, 1) == roots and level(nodes, 0) == {"all": sum(roots.values())}
    assert [size for _, name, size in nodes if name == ".pages: struct page"] == [allocated(books, "page")]


@pytest.mark.parametrize("form", READERS)
def test_limits_keep_the_totals(books, tmp_path, form):
    roots = expected_roots(books, [])
    nodes = READERS[form](export(books, form, tmp_path, "--depth", 1))
    assert level(nodes, 1) == roots and not level(nodes, 2)
    largest = dict(roots.most_common(2))
    first = level(READERS[form](export(books, form, tmp_path, "--top", 2)), 1)
    assert first == {**largest, f"({len(roots) - 2} others)": sum(roots.values()) - sum(largest.values())}


def test_massif_nodes_are_the_sums_of_their_children(books, tmp_path):
    children = collections.Counter()
    for depth, name, size in reversed(read_ms_print(export(books, "massif", tmp_path))):
        assert children.pop(depth + 1, size) == size, name
        children[depth] += size
    assert list(children) == [0]


@pytest.mark.parametrize("form, changed", [("folded", {"worker 12": "worker_12"}),
                                           ("massif", {"closure#0": r"closure\x230"}), ("html", {})])
def test_odd_names_stay_names(odd, tmp_path, form, changed):
    nodes = READERS[form](export(odd, form, tmp_path, "--root", "held"))
    for name in ODD_NAMES:
        spelt = changed.get(name, name).replace("\n", r"\x0a").replace("\x1b", r"\x1b")
        if form == "folded":
            spelt = spelt.translate(str.maketrans(";<>", ",()"))  # flamegraph.pl changes the brackets
        assert [size > 2_000_000 for _, found, size in nodes if found.endswith(spelt)] == [True], name


@pytest.mark.parametrize("form", READERS)
def test_no_values(odd, tmp_path, form):
    [held] = odd.view("objects", "--type", r"\.closure#0$", via="save")
    assert "secret" in str(odd.view("path", "--address", held["address"], via="save"))
    text = export(odd, form, tmp_path, "--no-values").read_text("utf-8")
    assert "closure" in text and "secret" not in text


@pytest.mark.parametrize("form", [*READERS, "pprof"])
def test_what_cannot_apply_is_refused(books, tmp_path, form):
    words = ["--format", form, "-o", tmp_path / "out", *books.words("save")]
    assert "whole heap" in heapinspect("--view", "types", *words, status=2).stderr
    assert "whole heap" in heapinspect("--address", "shelf", *words, status=2).stderr
    assert "--type" in heapinspect("--type", "(", *words, status=1).stderr
    if form not in ("html", "massif"):
        assert "one snapshot" in heapinspect("--baseline", books.core(), *words, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_pprof_stays_off_the_terminal(books):
    master, terminal = pty.openpty()
    with open(master), open(terminal):
        assert "-o" in heapinspect("--format", "pprof", *books.words("save"), stdout=terminal, status=1).stderr


@pytest.mark.parametrize("hides_values", [False, True])
def test_page_has_the_holders_and_contents_of_findings(tmp_path, hides_values):
    (tmp_path / "p.c").write_text("""#include <stdio.h>
        #include <stdlib.h>
        struct login { struct login *next; char *cookie; } *logins;
        int main(void) {
            for (int i = 0; i < 20000; i++) {
                struct login *login = malloc(sizeof *login);
                *login = (struct login){logins, calloc(1, 200)};
                sprintf(login->cookie, "Cookie: secret-of-all-%d", i);
                logins = login;
            }
        }""")
    run("cc", "-g", tmp_path / "p.c", "-o", tmp_path / "p")
    heapinspect("--save", tmp_path / "core", "--no-report", "--run", "--", tmp_path / "p")
    words = ["--no-values"] * hides_values + [tmp_path / "core"]
    page, database = (heapinspect("--format", form, *words, text=False).stdout for form in ("html", "sqlite"))
    assert re.search(rb"class=holders>[^\n]*\n<tr><td>[^<]*\.next<td>\w+<td data-n=19999>", page)
    assert re.search(rb"class=contents>[^\n]*\n<tr><td>char\[\]", page)
    for exported in (page, database):
        assert (b"Cookie:" in exported) != hides_values and b"secret-of" not in exported


def test_page_has_the_findings_and_the_differences(books, odd, tmp_path):
    page = html.unescape(export(odd, "html", tmp_path).read_text("utf-8"))
    findings = odd.view("findings", via="save")
    assert findings and all(row["next"] in page for row in findings)
    assert "delta" not in "".join(re.findall("<th.*", page))
    compared = export(books, "html", tmp_path, "--baseline", books.core()).read_text("utf-8")
    assert "delta" in "".join(re.findall("<th.*", compared))


def test_page_of_a_varied_heap_stays_small(launch, tmp_path):
    target = launch("exports/names", env={"KINDS": "12000"})
    path = export(target, "html", tmp_path)
    assert 2_000_000 < path.stat().st_size < 5_000_000
    nodes = read_page(path)
    total = sum(row["shallow_bytes"] for row in target.view("types", via="save"))
    assert sum(level(nodes, 1).values()) == nodes[0][2] == total
    assert any(name.endswith("others)") for _, name, _ in nodes) and "more rows." in path.read_text("utf-8")


@pytest.mark.matrix
@pytest.mark.parametrize("options", FILTERS, ids=" ".join)
def test_pprof_agrees_with_roots(books, tmp_path, options):
    path = export(books, "pprof", tmp_path, *options)
    sizes, roots = pprof_top(path, "-unit=B"), expected_roots(books, options)
    assert {name: sizes[name][1] for name in roots} == roots
    assert sum(flat for flat, _ in sizes.values()) == sum(roots.values())
    assert sizes["struct page"][0] == pprof_top(path, "-unit=B", "-files")[".pages"][0] == allocated(books, "page")
    counts = pprof_top(path, "-inuse_objects")
    [shelf] = books.view("roots", *options, "--root", "^shelf$", via="save")
    assert counts["shelf"] == (0, shelf["retained_count"]) and counts["struct page"] == (300, 300)


@pytest.mark.matrix
def test_pprof_keeps_odd_names(odd, tmp_path):
    names = pprof_top(export(odd, "pprof", tmp_path, "--root", "held"), "-unit=B")
    for name in ODD_NAMES:
        assert any(found.endswith(name.replace("\n", r"\x0a").replace("\x1b", r"\x1b")) for found in names)


@pytest.mark.matrix
def test_page_zooms_and_sorts(books, tmp_path):
    seen, roots = use_in_chromium(export(books, "html", tmp_path)), expected_roots(books, [])

    def share(boxes, name):
        return sum(box["share"] for box in boxes if box["title"].startswith(f"{name} retains"))

    assert share(seen["whole"], "shelf") == pytest.approx(roots["shelf"] / sum(roots.values()), abs=0.002)
    assert share(seen["zoomed"], "shelf") == pytest.approx(1) and not share(seen["zoomed"], "(leaked)")
    assert share(seen["zoomed"], ".pages: struct page") == pytest.approx(
        allocated(books, "page") / roots["shelf"], abs=0.002)
    assert seen["back"] == seen["whole"]
    counts = {row["type"]: row["count"] for row in books.view("types", via="save")}
    assert [counts[name] for name in seen["most"]] == sorted(counts.values(), reverse=True)
    assert [counts[name] for name in seen["fewest"]] == sorted(counts.values())
    assert seen["named"] == sorted(counts)


@pytest.mark.matrix
def test_page_shows_markup_as_text(odd, tmp_path):
    seen = use_in_chromium(export(odd, "html", tmp_path))
    assert seen["tags"].count("script") == 2 and "img" not in seen["tags"]  # its own script, and the probe
    for name in ODD_NAMES[:2]:
        assert any(found.endswith(name) for found in seen["named"])
        assert any(f"{name} retains" in box["title"] for box in seen["whole"])


@pytest.mark.matrix
def test_page_groups_narrow_boxes(launch, tmp_path):
    target = launch("exports/names", env={"KINDS": "1000"})
    seen = use_in_chromium(export(target, "html", tmp_path, "--root", r"^__main__\.held$"))
    groups = [box["share"] for box in seen["whole"] if box["title"].startswith("(200 smaller)")]
    assert groups == pytest.approx([0.2] * 5, abs=0.01)
    members = [box for box in seen["opened"] if re.search(r"<&>|\bstr retains", box["title"])]  # values, and the keys
    assert len(members) == 200
