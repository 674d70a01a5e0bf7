"""The man page and the docs keep in step with the program."""
import re
import subprocess
from pathlib import Path

import pytest
from harness import heapinspect

ROOT = Path(__file__).resolve().parent.parent
SOURCE = (ROOT / "man/heapinspect.1").read_text().replace("\\-", "-")


def help_section(title):
    return heapinspect("--help").stdout.split(f"\n{title}")[1].split("\n\n")[0]


def test_options():
    documented = set(re.findall(r"--[a-z-]+", SOURCE.split(".SH OPTIONS")[1].split(".SH VIEWS")[0]))
    assert documented == set(re.findall(r"--[a-z-]+", heapinspect("--help").stdout))


def test_formats():
    paragraph = SOURCE.split('--format " NAME"')[1].split(".TP")[0]
    assert set(re.findall(r"^\.BR? (\w+)", paragraph, re.M)) == set(help_section("Formats:").split())


def test_views_and_their_columns(books):
    documented = dict(re.findall(r'^\.BR (\w+) ": (.*)"$', SOURCE, re.M))
    assert list(documented) == re.findall(r"^  (\w+)", help_section("Views"), re.M)
    address = books.view("objects", via="save")[0]["address"]
    for name, columns in documented.items():
        if name == "sites":  # it needs the recorder, whose tests read each column
            continue
        goal = ["--address", address] if name in ("path", "referrers", "fields", "values") else []
        goal = ["--type", "struct book"] if name == "holders" else goal
        goal = ["--baseline", books.core("save")] if name == "trend" else goal
        header = heapinspect("--csv", "--view", name, *goal, *books.words("save")).stdout.split("\n")[0]
        assert header.split(",") == columns.split(", ")


def test_summary_keys(books):
    paragraph = SOURCE.split(".BR summary")[1].split(".TP")[0]
    assert [row["key"] for row in books.view("summary", via="save") if row["key"] not in paragraph] == []


def test_kinds_of_problem():
    defined = re.findall(r'\[PROBLEM_\w+\] = "(.*?)"', (ROOT / "inspector/base/journal.c").read_text())
    assert re.findall(r"^\.B ([a-z-]+)$", SOURCE.split('.BR problems ":')[1].split(".RE")[0], re.M) == defined


def test_version():
    assert f'"{heapinspect("--version").stdout.strip()}"' in SOURCE.split("\n")[0]


def test_man_page_is_well_formed():
    result = subprocess.run(["groff", "-man", "-ww", "-z", ROOT / "man/heapinspect.1"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))])
def test_links_and_options_in_the_docs(page):
    text = (ROOT / page).read_text()
    for link, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        target = (ROOT / page).parent / link if link else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), f"{link}#{anchor}"
    used = {option for line in re.findall(r"\bheapinspect (-[^`|\n]*)", text)
            for option in re.findall(r"--[a-z][a-z-]*", line.split(" -- ")[0])}
    assert {option for option in used if option not in SOURCE} == set()
