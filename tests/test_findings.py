"""The whole process explained: memory, findings, waste, growth, and the gate for test suites."""
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import build, check_truth, heapinspect, view

ROUND = 20000


def planted(launch, cause):
    return launch("c_planted", env={"CAUSE": cause})


@pytest.mark.parametrize("cause, kind, words", [
    ("cache", "retention", "cache.pages keeps 20,000 struct page"),
    ("leak", "leak", "struct job"),
    ("cycle", "leak", "20,000 struct parent"),
    ("fragmentation", "fragmentation", "glibc main"),
    ("mmap", "mapping", "scratch"),
])
def test_first_finding_names_the_cause(launch, cause, kind, words):
    first = planted(launch, cause).view("findings")[0]
    assert first["kind"] == kind
    assert words in first["explanation"]
    assert heapinspect(*shlex.split(first["next"])[1:]).stdout


def test_what_several_variables_reach_has_one_owner(launch):
    piles = [row["explanation"] for row in planted(launch, "tangle").view("findings") if row["kind"] == "retention"]
    assert [pile.split(" keeps ")[0].split(".")[-1] for pile in piles] == ["pages", "notes"]
    assert not any("+" in pile or "last_page" in pile for pile in piles)
    assert "20,000 struct page" in piles[0]


def test_a_hint_for_a_shared_object_can_be_used(launch):
    target = planted(launch, "tangle")
    [field] = [row["subject"] for row in target.view("findings") if row["kind"] == "hint"]
    assert field.endswith("struct document.notes")
    assert target.view("types", "--type", "long[]", "--hint", f"{field} = long[]")[0]["count"] == 1


def test_a_block_that_is_mostly_untouched_says_so(launch):
    first = planted(launch, "reserve").view("findings")[0]
    assert 6 << 20 <= first["bytes"] <= 10 << 20  # huge pages round it up
    assert "the resident part of 64.0 MiB" in first["explanation"]


def test_printed_command_can_be_pasted_whatever_the_path(launch, tmp_path):
    core = tmp_path / "it's a core"
    heapinspect("--no-report", "--save", core, *planted(launch, "cache").words())
    command = re.search(r"\$ (heapinspect .*)", heapinspect("--view", "findings", core).stdout)[1]
    assert shlex.split(command)[1] == str(core)


def test_healthy_process_has_no_finding(launch):
    assert planted(launch, "none").view("findings") == []


@pytest.mark.parametrize("via", ["live", "save", "gcore"])
def test_accounting(launch, via):
    check_truth(launch("c_accounting"), via=via)


@pytest.mark.parametrize("program", ["c_accounting", "c_census"])
def test_memory_adds_up_to_rss(launch, program):
    target = launch(program)
    total = sum(row["resident_bytes"] for row in target.view("memory"))
    rss = re.search(r"Rss:\s*(\d+)", Path(f"/proc/{target.pid}/smaps_rollup").read_text())
    assert total == pytest.approx(int(rss[1]) * 1024, rel=0.01)


def test_a_mapping_is_an_object_with_an_owner(launch):
    [row] = planted(launch, "mmap").view("roots", "--root", "scratch")
    assert row["retained_bytes"] == pytest.approx(24 << 20, rel=0.01)


def test_shared_ptr_cycle_names_its_member(launch):
    [row] = launch("cpp_stl").view("leaks", "--type", "Peer")
    assert row["cycle"] == "app::Peer.other"


def test_waste(launch):
    rows = {(row["kind"], row["type"]): row for row in planted(launch, "waste").view("waste")}
    assert rows["duplicate", "char[]"]["wasted_bytes"] == (ROUND - 1) * 40
    assert rows["padding", "struct padded"]["wasted_bytes"] == ROUND * 14
    assert rows["rounding", "struct padded"]["wasted_bytes"] == ROUND * 8


def test_survivors_pin_free_pages(launch):
    first = planted(launch, "fragmentation").view("waste")[0]
    assert (first["kind"], first["type"]) == ("pinning", "char[]")
    assert first["wasted_bytes"] == pytest.approx(ROUND * 2016, rel=0.02)


@pytest.fixture
def grown(launch):
    """A process whose cache has doubled, and a snapshot of another run from before that."""
    baseline = planted(launch, "cache").core()
    target = planted(launch, "cache")
    target.tell("grow")
    return target, baseline


def test_growth_between_two_runs(grown):
    target, baseline = grown
    growth = ROUND * (424 + 24)

    def first(name):
        return view(name, "--baseline", baseline, *target.words("save"))[0]

    assert (first("types")["type"], first("types")["count_delta"]) == ("struct page", ROUND)
    assert (first("roots")["root"], first("roots")["retained_bytes_delta"]) == ("cache", growth)
    assert first("modules")["retained_bytes_delta"] == growth
    assert (first("tree")["label"], first("tree")["retained_bytes_delta"]) == ("cache", growth)
    assert first("heaps")["used_bytes_delta"] == growth
    assert (first("memory")["category"], first("memory")["virtual_bytes_delta"]) == ("heap-used", growth)
    assert (first("findings")["kind"], first("findings")["subject"]) == ("growth", "cache.pages")
    heapinspect("--baseline", baseline, "--fail-on", "growth=8M", *target.words(), status=3)
    heapinspect("--baseline", baseline, "--fail-on", "growth=9M", *target.words())


def test_text_of_heaps_fits_a_screen(grown):
    target, baseline = grown
    for options in [], ["--baseline", baseline]:
        text = heapinspect("--view", "heaps", *options, *target.words("save")).stdout
        assert "ARENA" in text and max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("form", ["json", "html"])
def test_warnings_about_the_baseline_are_in_the_report(books, tmp_path, form):
    image = books.core().read_bytes()
    (tmp_path / "cut").write_bytes(image[:-16384])
    report = heapinspect("--format", form, "--baseline", tmp_path / "cut", books.core()).stdout
    assert f"baseline: {tmp_path}/cut is truncated" in report


def test_vanished_rows_stay(launch):
    rows = planted(launch, "none").view("tree", "--baseline", planted(launch, "cache").core())
    assert [(row["retained_bytes"], row["count_delta"]) for row in rows if row["label"] == ".pages"] == [(0, -ROUND)]


def test_interval_of_an_idle_process(launch):
    rows = planted(launch, "cache").view("types", "--interval", "0.1")
    assert rows and all(row["count_delta"] == 0 for row in rows)


def test_ignored_root_holds_nothing(launch):
    rows = planted(launch, "cache").view("leaks", "--ignore-root", "cache", "--type", "struct page")
    assert rows[0]["count"] == ROUND


def run(ending, *options, status):
    return heapinspect(*options, "--run", "--", build("c_ends").path, ending, status=status)


@pytest.mark.parametrize("ending, status", [("clean", 0), ("exec", 0), ("leak", 3), ("fail", 4), ("crash", 4)])
def test_run(ending, status):
    result = run(ending, "--fail-on", "leaks", "--csv", status=status)
    assert "the program's own output" in result.stderr
    assert f"struct order,glibc,{2 if status == 0 else 5}," in result.stdout


def test_allowed_and_suppressed_leaks():
    run("leak", "--fail-on", "leaks=1K", status=0)
    run("leak", "--fail-on", "leaks", "--suppress", "struct order", status=0)
    run("leak", "--fail-on", "leaks", "--suppress", "char[]", status=3)


def test_run_of_a_missing_command():
    assert "cannot run" in heapinspect("--run", "--", "/no/such/program", status=1).stderr


@pytest.mark.parametrize("name, cause", [("c_ends", "leak"), ("c_planted", "leak"), ("c_planted", "cycle")])
def test_leaks_agree_with_valgrind(name, cause):
    command = ["env", f"CAUSE={cause}", build(name).path, cause]
    report = subprocess.run(["valgrind", "--trace-children=yes", "--leak-check=summary", *command],
                            stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stderr
    lost = re.findall(r"(?:definitely|indirectly) lost: [\d,]+ bytes in ([\d,]+) blocks", report)
    expected = sum(int(count.replace(",", "")) for count in lost)
    quiet = ["sh", "-c", 'exec "$@" < /dev/null', "sh"]
    found = sum(row["count"] for row in view("leaks", "--run", "--", *quiet, *command))
    assert expected > 0
    assert found == pytest.approx(expected, abs=expected // 10000)  # a stale word may keep a block or two


def test_a_coroutines_mapping_is_no_stack(launch):
    target = launch("c_lookalikes")
    assert target.view("leaks") == []
    rows = [row for row in target.view("memory") if row["category"] == "anonymous"]
    assert sum(row["virtual_bytes"] for row in rows) >= 1 << 20


def test_generated_code_keeps_its_operands(launch):
    [row] = launch("c_lookalikes").view("roots", "--root", "generated code")
    assert row["retained_bytes"] == pytest.approx(20000, abs=16)


def test_a_number_shares_no_block(launch):
    [row] = launch("c_lookalikes").view("roots", "--root", "owner|tally")
    assert (row["root"], row["retained_bytes"]) == ("owner", pytest.approx(50000, abs=16))


def test_next_commands_run_with_a_baseline(launch):
    rows = planted(launch, "mmap").view("findings", "--baseline", planted(launch, "none").core())
    assert {"growth", "mapping"} <= {row["kind"] for row in rows}
    for row in rows:
        assert heapinspect(*shlex.split(row["next"])[1:]).stdout


def test_next_command_keeps_ignoring_a_root(launch):
    first = planted(launch, "cache").view("findings", "--ignore-root", "cache")[0]
    assert first["kind"] == "leak"
    assert "struct page" in heapinspect(*shlex.split(first["next"])[1:]).stdout


def test_a_name_in_one_snapshot_is_no_expression_in_the_other(launch):
    few, many = planted(launch, "none"), planted(launch, "cache")
    for now, before, sign in ((many, few, 1), (few, many, -1)):
        [row] = now.view("types", "--type", "char[]", "--baseline", before.core())
        assert row["count_delta"] == sign * ROUND


def test_suppressing_an_absent_type_is_no_failure():
    assert "neither a type" in run("clean", "--fail-on", "leaks", "--suppress", "struct absent[]", status=0).stderr


def test_summary_says_what_changed(grown):
    target, baseline = grown
    screen = heapinspect("--baseline", baseline, *target.words()).stdout
    assert f"+{ROUND * (424 + 24) / 2**20:.1f} MiB in live objects, +" in screen
    assert "in live objects\n" in heapinspect("--baseline", baseline, *target.words("gcore")).stdout


def test_json_has_the_baselines_warnings(launch):
    done = heapinspect("--json", "--baseline", launch("c_lookalikes").core(), *planted(launch, "none").words())
    [warning] = json.loads(done.stdout)["warnings"]
    assert warning.startswith("baseline: ") and "no debug information" in warning


@pytest.mark.parametrize("program, cause", [("c_planted", "fragmentation"), ("c_planted", "cycle"), ("cpp_stl", "")])
def test_summary_fits_80_columns(launch, program, cause):
    screen = heapinspect(*launch(program, env={"CAUSE": cause}).words()).stdout
    assert "Types:" in screen and max(map(len, screen.splitlines())) <= 80


def test_an_untyped_block_holds_shared_memory(launch):
    first = launch("c_mapping_holder").view("findings")[0]
    assert first["bytes"] == pytest.approx(32 << 20, rel=0.01)
    assert re.match(r"is shared memory that \S+\[\+8\] holds", first["explanation"])
