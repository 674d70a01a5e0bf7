"""The browser, driven through tmux: what it shows, and how one moves in it."""

import csv
import re

import pytest

from harness import heapinspect, start
from harness.terminal import Terminal

REQUESTS, MISSING_EVERY, USERS = 30000, 25, 400  # as in testdata/demo.c
LINKS = 50000  # as in testdata/awkward.cpp


@pytest.fixture(scope="module")
def demo():
    with start("demo") as target:
        yield target


@pytest.fixture(scope="module")
def awkward():
    with start("awkward") as target:
        yield target


@pytest.fixture
def terminal():
    with Terminal() as terminal:
        yield terminal


def browse(terminal, target, *words, **variables):
    terminal.run(*target.words("save"), *words, **variables)
    return terminal.wait(r"\[1 Summary\]", r"q quit")


def selected(screen):
    return re.search(r"^>(.*)", screen, re.M)[1]


def leave(terminal):
    """A sanitizer would change the status."""
    terminal.press("Q")
    return terminal.wait("status 0, modes kept")


def test_the_answer_is_on_the_first_screen_and_enter_goes_there(terminal, demo):
    screen = browse(terminal, demo)
    assert re.search(r"thumbnail_cache\.buckets keeps [\d,]+ struct thumbnail", selected(screen))
    assert "thumbnail_cache.buckets[].pixels" in screen and "is leaked" in screen
    terminal.press("Enter", "*")
    terminal.wait(r"\[3 Roots\]", r"^>.* \.pixels  struct pixel\[\]",
                  r"alive through thumbnail_cache\.buckets\[\]\.pixels")
    terminal.press("q")
    terminal.wait(r"\[1 Summary\]", "^>.*thumbnail_cache")
    terminal.press("Down", "Enter")
    screen = terminal.wait(r"\[4 Leaks\]", "^>.*struct request")
    count = int(selected(screen).split()[5].replace(",", ""))
    assert 0.98 <= count / (REQUESTS / MISSING_EVERY) <= 1
    terminal.press("q", "q")
    terminal.wait("status 0, modes kept")


def test_every_tab_and_its_other_view(terminal, demo):
    browse(terminal, demo)
    for key, *patterns in [("Tab", r"\[2 Types\]", rf" {USERS}  \+ struct session$"),
                           ("v", "^The functions that allocated", "--record"),
                           ("3", r"\[3 Roots\]", r"\+ sessions  global"),
                           ("v", "^All modules", r"^>.*\+ demo"),
                           ("Enter", r"^ .*  \+ thumbnail_cache  global"),
                           ("5", r"\[5 Memory\]", "^>.*heap-used  glibc"),
                           ("v", "^How full", "TRIMMABLE", "^>.*glibc"),
                           ("6", f"thread {demo.pid}", r"main  demo\.c:\d+"),
                           ("7", r"\[7 Waste\]", r"duplicate  char\[\]"),
                           ("8", "No problem was found"),
                           ("Tab", r"\[1 Summary\]"), ("BTab", r"\[8 Problems\]"),
                           ("3", "^All modules", r"^>.*- demo"),
                           ("?", "Up k, Down j +move by a row"), ("End", "Q F10 \\^C +quit"), ("q", r"^>.*- demo")]:
        terminal.press(key)
        terminal.wait(*patterns)
    leave(terminal)


def test_a_type_opens_to_owners_and_objects(terminal, demo):
    browse(terminal, demo)
    terminal.type("2/struct session\r")
    terminal.press("Enter", "Enter", "Enter")
    terminal.wait(r"^>.*- sessions$", rf" {USERS - 5} +\+ {USERS - 5} more objects")
    terminal.press("Down", "Down", "Enter")
    terminal.wait(f"object 2 of {USERS}", r"0   sessions ", r'^> +0   user_name .*"user-\d+-\d+"')
    terminal.press(*"]]]]")  # beyond those that were shown
    address = re.search(r"struct session at (0x\w+)", terminal.wait(f"object 6 of {USERS}"))[1]
    terminal.press("Enter")
    terminal.wait(r"^char\[\] at 0x", r"2   \.user_name")
    terminal.press("r")
    terminal.wait(rf"^> +{address}  \.user_name  struct session")
    terminal.press("q", "q", "t")
    terminal.wait(f"What struct session at {address} owns", r"^>.*char\[\]", "row 1 of 1$")
    terminal.press("q", "q")
    terminal.wait(f"^>.*{address}", lambda screen: "more objects" not in screen)
    terminal.press("Left", "Left")
    terminal.wait(r"^>.*\+ sessions$")
    terminal.type(f"a{int(address, 16) + 8:#x}\r")
    terminal.wait(f"^struct session at {address}")
    terminal.type("a0x10\r")
    terminal.wait("no allocated object holds 0x10")
    leave(terminal)


def test_sorting_keeps_the_cursor_on_its_row(terminal, demo):
    def column(screen):
        rows = re.findall(r"^.*B +([\d,]+)  \+.(.*)", screen, re.M)
        assert len(rows) > 5
        return [int(count.replace(",", "")) for count, _ in rows], [name for _, name in rows]

    browse(terminal, demo)
    terminal.type("2/struct session\rss")
    counts, _ = column(terminal.wait("COUNTv", "^>.*struct session$"))
    assert counts == sorted(counts, reverse=True)
    terminal.press("I")
    assert column(terminal.wait(r"COUNT\^", "^>.*struct session$"))[0] == sorted(counts)
    terminal.press("F6")
    _, names = column(terminal.wait(r"TYPE\^", "^>.*struct session$"))
    assert names == sorted(names)
    leave(terminal)


def test_search_and_filter_reach_closed_rows(terminal, demo):
    browse(terminal, demo)
    terminal.press("3")
    before = terminal.wait(r"\[3 Roots\]", "^Enter open .* by module .* q quit$")  # the line that is drawn last
    terminal.type("/user_n")
    terminal.wait(r"^>.*\.user_name  char\[\]", "^Search: user_n$")
    terminal.press("Escape")
    terminal.wait(lambda screen: screen == before)
    terminal.type("/User_n")
    terminal.wait("No row has 'User_n'")
    terminal.press("C-u")
    terminal.type("struct pixel[\r")
    terminal.wait(r"^>.*\.pixels")
    terminal.type("g/session\rn")
    terminal.wait(r"^>.*\[\]  struct session", "q quit")
    terminal.press("n")  # around the end
    terminal.wait("^>.*sessions  global")
    terminal.press("N")
    terminal.wait(r"^>.*\[\]  struct session")
    terminal.type("\\user_name\r")
    terminal.wait("filter 'user_name'  row . of 3", "- sessions  global", r"\.user_name")
    terminal.press("End", "Escape")
    terminal.wait("thumbnail_cache  global", r"^>.*\.user_name")
    terminal.type("\\no such thing\r")
    terminal.wait("No row matches the filter")
    terminal.press("Enter", "q", "*", "z", "o", "p", "t", "r", "]", "s", "I", "n", "End", "Escape")
    terminal.wait("thumbnail_cache  global")
    leave(terminal)


def test_zoom_details_and_export(terminal, demo):
    browse(terminal, demo)
    terminal.type("3/sessions\rz")
    terminal.wait("^Inside sessions", rf"^>.* {USERS}  \+ \[\]  struct session", "q back")
    terminal.type("oi")
    terminal.wait("^Details", r"--view\s+objects\s+--type\s+'struct\s+session'\s+--root\s+sessions")
    terminal.type("qeout")
    terminal.wait(r"^Export to: out +\.txt \.csv \.json \.pprof \.massif \.folded \.html")
    terminal.type(".csv\r")
    terminal.wait(r"Wrote out\.csv")
    path = terminal.folder / "out.csv"
    assert [row["type"] for row in csv.DictReader(path.open())] == ["struct session"] * USERS
    path.write_text("precious")
    terminal.type("eout.csv\rn")
    terminal.wait("Nothing was written")
    assert path.read_text() == "precious"
    terminal.type("q2eout.csv\ry")
    terminal.wait(r"Wrote out\.csv")
    assert path.read_text() == heapinspect("--csv", *demo.words("save")).stdout
    terminal.type(f"e{demo.core()}\r")
    terminal.wait(r"is\s+an\s+input")
    terminal.type("eno/folder.json\r")
    terminal.wait("cannot write no/folder.json")
    leave(terminal)


def test_resizing_keeps_the_row_and_the_prompt(terminal, demo):
    browse(terminal, demo)
    terminal.type("2/struct sess")
    terminal.wait("^>.*struct session$", "SHALLOW")
    terminal.resize(40, 8)
    terminal.wait(r"^ 1 \[2 Types\] 3  4", "^>.*struct session$", "^Search: struct sess$",
                  lambda screen: "SHALLOW" not in screen and "alive" not in screen)
    terminal.resize(30, 5)
    terminal.wait("too small")
    terminal.type("ion")
    terminal.resize(200, 50)
    terminal.wait(r"^>.*struct session +\|", r"\| struct session at 0x", "WHY IT IS ALIVE", "^Search: struct session$")
    terminal.press("Enter")
    terminal.resize(40, 8)
    terminal.wait(r"\? help  q quit$")
    leave(terminal)


def test_a_baseline_shows_growth(terminal, launch):
    earlier, later = (launch("awkward", env={"LINKS": str(links)}) for links in (1000, 1100))
    browse(terminal, later, "--baseline", earlier.core())
    terminal.press("3")
    terminal.wait("GROWTHv", r"^>.* \+2\.3 KiB .* chain  global")  # 100 blocks of 24 bytes
    terminal.press("i")
    terminal.wait("^Details", "--baseline")
    terminal.type("qoi")
    assert "--baseline" not in terminal.wait("^Details", r"--view\s+objects")  # which would refuse it
    leave(terminal)


def test_long_names_long_lists_and_deep_trees(terminal, awkward):
    browse(terminal, awkward)
    terminal.press("2")
    terminal.wait(rf" {LINKS:,}  \+ Link$")
    terminal.press("End")
    terminal.wait(r"\+ std::map<int, std::vector<\.\.\.>> node$")
    terminal.type("/map<int, std::vector<company::storage::Record>>> node\ri")
    terminal.wait(r"type +std::map<std::string, std::map<int,\s+std::vector<company::storage::Record>>> node")
    terminal.type("q/Link\roGp")
    terminal.wait(f"object {LINKS:,} of {LINKS:,}", rf"2-{LINKS - 1} +\({LINKS - 2:,} more of that type\)",
                  rf"^ +{LINKS} +\.next", r"number +long +0$")
    terminal.type("3/tower\r*")
    terminal.wait(r"^>.*\.inner  Level<0>$", r"inner\.\.\.inner\.inner")
    terminal.press("p")
    terminal.wait(r"\+ more steps", r"21   \.inner .*Level<0>", r"bottom +char\[100000\]")
    leave(terminal)


@pytest.mark.parametrize("locale, wide, turning",
                         [("C", r"\xe6\xbc\xa2", r"\xe2\x80\xae"), ("C.UTF-8", "漢", r"\u202e")])
def test_the_targets_bytes_never_reach_the_terminal(terminal, awkward, locale, wide, turning):
    title = terminal.ask("pane_title")
    screen = browse(terminal, awkward, LC_ALL=locale)
    assert screen.isascii() == (locale == "C")
    terminal.press("6")
    terminal.wait(re.escape(rf"\x1b[2J{wide}\nname"))
    terminal.type("anote\r")
    terminal.wait(r"^> +0 +text .*\\x1b\]2;owned")
    terminal.press("i")
    terminal.wait(re.escape(rf"text       \x1b]2;owned\x07\n{turning}\xff {wide} end"))
    assert terminal.ask("pane_title") == title
    leave(terminal)


def test_escape_stops_long_work(terminal, launch):
    terminal.run(*launch("awkward", env={"LINKS": "1000000"}).words())
    terminal.wait("q quit")
    terminal.type("oeall.json")
    terminal.wait("row 1 of 1,000,000", r"all\.json  ")
    terminal.press("Enter", "Escape")
    terminal.wait(r"^Stopped\.")
    assert not (terminal.folder / "all.json").exists()
    terminal.press("End")
    terminal.wait("row 1,000,000 of 1,000,000")
    leave(terminal)


def test_no_values_hides_text(terminal, awkward):
    browse(terminal, awkward, "--no-values")
    terminal.type("anote\r")
    assert "owned" not in terminal.wait(r"^> +0 +text")
    terminal.press("i")
    assert "owned" not in terminal.wait("^Details", "command")
    leave(terminal)


def test_warnings_show_in_it_and_after_it(terminal, demo):
    assert "1 warning" in browse(terminal, demo, "--ignore-root", "nonesuch")
    terminal.press("8")
    terminal.wait("^> +warning  --ignore-root 'nonesuch' matches no root")
    assert "heapinspect: warning: --ignore-root 'nonesuch'" in leave(terminal)


def test_a_finding_opens_at_its_structure(terminal, launch):
    browse(terminal, launch("c_planted", env={"CAUSE": "tangle"}))
    terminal.press("Down", "Enter")
    terminal.wait(r"alive through all_documents\.first_document\.notes, a global")
