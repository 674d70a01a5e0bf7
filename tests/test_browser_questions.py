"""The browser's keys that ask a new question: values, holders, contents, a text in the heap, SQL and the trend."""

import pytest
from harness.terminal import Terminal


@pytest.fixture
def terminal(books):
    with Terminal() as terminal:
        yield terminal
        terminal.press("Q")
        terminal.wait("status 0, modes kept")  # a sanitizer would change it


def browse(terminal, books, *words):
    terminal.run(*books.words("save"), *words)
    terminal.wait(r"\[1 Summary\]", "q quit")


def answer(terminal, key, text):
    terminal.press(key)
    terminal.type(text)
    terminal.press("Enter")


def test_questions_about_a_row(terminal, books):
    browse(terminal, books)
    terminal.press("2")
    answer(terminal, "/", "struct book")
    terminal.press("V")
    terminal.wait("^The values in struct book", r"binding +CLOTH +30 ", r"price +12\.5 +30 ")
    terminal.press("Enter")
    terminal.wait("^struct book at 0x", "WHY IT IS ALIVE")
    terminal.press("H")
    terminal.wait("^What holds struct book", r"^>.*books +plain +30 +30 ")
    terminal.press("q", "C")
    terminal.wait("^The contents of struct book", r"^>struct book +40 B +30 ")
    terminal.press("i")
    terminal.wait("--view contents", "--type 'struct book'")


def test_finding_a_text(terminal, books):
    browse(terminal, books)
    answer(terminal, "f", "History of")
    terminal.wait("^Objects that hold 'History of'", r"row 1 of 3\d", r"^>0x\w+ .*char\[\]")
    terminal.press("Enter")
    terminal.wait('"A History of Heaps"')


def test_sql(terminal, books):
    browse(terminal, books)
    answer(terminal, ":", "select field(address, 'name') as name, address from object")
    terminal.wait("no such table: object", "pointers +holder, field, target, link")
    terminal.press("q")
    answer(terminal, ":", "s where type = 'struct author'")
    terminal.wait(r"^ NAME +ADDRESS", r'^>say "hi",\\n\\x1b\[2J.* 0x')
    terminal.press("Enter")
    terminal.wait("^struct author at 0x", "born +long +-65")
    terminal.press(":", "C-u")
    terminal.type("with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n")
    terminal.press("Enter")
    terminal.wait("Esc stops it")
    terminal.press("Escape")
    terminal.wait("^Stopped", "^struct author at 0x")


def test_no_values_and_the_trend(terminal, books):
    browse(terminal, books, "--no-values", "--baseline", books.core("save"))
    terminal.press("f")
    terminal.wait("--no-values")
    terminal.press("2", "V")
    terminal.wait("--no-values forbids")
    terminal.press("q", "T")
    terminal.wait("^What grows", r"shelf.* flat")
