"""Watching a process: the view `trend`, --count, several baselines, their exports, and --when-rss."""

import dataclasses
import json
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BINARY, build, environment, heapinspect, start, view
from harness.chromium import use_in_chromium
from harness.subjects import soon

LEAKED_PER_TICK = 200 * 136  # as in testdata/growing.c
CACHED, BATCHED_PER_TICK = 2000 * 4088, 1500 * 1000


def resident(pid):
    with open(f"/proc/{pid}/statm") as file:
        return int(file.read().split()[1]) * 4096


def switches(pid):
    with open(f"/proc/{pid}/status") as file:
        return [line for line in file if "ctxt_switches" in line]


def in_background(*words):
    return subprocess.Popen([BINARY, *map(str, words)], env=environment(), stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """The arguments that name eight cores, a tick apart."""
    folder, words = tmp_path_factory.mktemp("series"), []
    with start("growing") as target:
        for tick in range(8):
            target.tell("step")
            heapinspect("-p", target.pid, "--save", folder / str(tick), "--no-report")
            words += ["--baseline", folder / str(tick)]
    yield [*words[:-2], words[-1]]
    shutil.rmtree(folder)


def test_a_leak_a_cache_and_a_sawtooth(series):
    rows = view("trend", *series)
    found = {row["structure"]: row for row in rows}
    assert rows[0] == {"structure": "audit_log", "type": "struct record", "first_bytes": LEAKED_PER_TICK,
                       "last_bytes": 8 * LEAKED_PER_TICK, "bytes_per_hour": rows[0]["bytes_per_hour"], "rises": 7,
                       "steps": 7, "shape": "steady"}
    assert [found["page_cache"][key] for key in ("shape", "last_bytes", "rises")] == ["levelled", CACHED, 2]
    assert [found["batch"][key] for key in ("shape", "last_bytes", "rises")] == ["sawtooth", 2 * BATCHED_PER_TICK, 5]
    assert [row["shape"] for row in rows[1:]].count("steady") == 0


def test_a_sawtooth_that_is_empty_at_the_end_keeps_its_row(series):
    text = heapinspect("--view", "trend", *series[:10], series[11], env={"LC_ALL": "C.UTF-8"}).stdout
    assert re.search(r"sawtooth +▅█▁▅█▁ +batch", text) and "6 snapshots" in text


def test_other_views_compare_with_the_last_baseline(series):
    [row] = view("types", "--type", "struct record", "--baseline", "no such file", *series)
    assert row["count_delta"] == 200


def test_massif_has_every_snapshot(series, tmp_path):
    heapinspect("--format", "massif", "-o", tmp_path / "out", *series)
    printed = subprocess.run(["ms_print", "--threshold=0", tmp_path / "out"], capture_output=True, text=True).stdout
    assert "Number of snapshots: 8" in printed and "7 (peak)" in printed
    sizes = [int(size.replace(",", "")) for size in re.findall(r"\(([\d,]+)B\) audit_log$", printed, re.M)]
    assert sizes == [tick * LEAKED_PER_TICK for tick in range(1, 9)]


@pytest.fixture(scope="module")
def page(series, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "trend.html"
    heapinspect("--format", "html", "-o", path, *series)
    return path


def test_the_page_has_a_chart(page):
    lines = {name: points for points, name in re.findall(r'points="(.*?)"><title>(.*?)<', page.read_text("utf-8"))}
    heights = [-float(point.split(",")[1]) for point in lines["audit_log"].split()]
    assert len(heights) == 8 and heights == sorted(set(heights)) and {"page_cache", "batch"} < set(lines)


@pytest.mark.matrix
def test_the_chart_in_a_browser(page):
    seen = use_in_chromium(page)["chart"]
    lines = {line["name"]: line for line in seen["lines"]}
    assert all(line["isInside"] and line["colour"] == seen["legend"][name] for name, line in lines.items())
    assert len({line["colour"] for line in lines.values()}) == len(lines)
    assert lines["batch"]["height"] / lines["audit_log"]["height"] == pytest.approx(
        2 * BATCHED_PER_TICK / (7 * LEAKED_PER_TICK), rel=0.1)


def test_the_rate_of_a_live_leak(launch):
    target = launch("growing", {"TICKS": "1"})
    target.tell("run")
    first = view("trend", "-p", target.pid, "--interval", 1, "--count", 8)[0]
    assert (first["structure"], first["shape"], first["steps"]) == ("audit_log", "steady", 7)
    assert first["bytes_per_hour"] == pytest.approx(3600 * LEAKED_PER_TICK, rel=0.1)


@pytest.mark.parametrize("is_interrupted", [True, False])
def test_a_series_that_is_cut_short_gives_its_report(launch, is_interrupted):
    target = launch("growing")
    target.tell("run")
    with in_background("-p", target.pid, "--interval", 0.1, "--count", 0, "--json") as tool:
        assert soon(lambda: int(switches(target.pid)[0].split()[1]) > 12)  # each snapshot wakes its first thread
        (tool if is_interrupted else target.process).send_signal(signal.SIGINT if is_interrupted else signal.SIGKILL)
        output, errors = tool.communicate(timeout=60)
    report = json.loads(output)
    assert tool.returncode == 0 and report["view"] == "trend" and report["rows"][0]["steps"] >= 2
    assert ("the series ends" in errors) != is_interrupted


def test_a_series_reads_debug_information_once(launch, tmp_path):
    program = shutil.copy(build("growing").path, tmp_path)
    subprocess.run("objcopy --only-keep-debug growing growing.debug && strip growing", shell=True, cwd=tmp_path,
                   check=True)
    target = launch(dataclasses.replace(build("growing"), command=f"exec {program}"))
    target.tell("step")
    with in_background("-p", target.pid, "--interval", 2, "--count", 2, "--json") as tool:
        assert soon(lambda: "growing.debug" in Path(f"/proc/{tool.pid}/maps").read_text())
        (tmp_path / "growing.debug").unlink()
        output, _ = tool.communicate(timeout=60)
    assert "struct record" in [row["type"] for row in json.loads(output)["rows"] if row["last_bytes"]]


@pytest.mark.parametrize("words, cause", [
    (["--count", 3], "goes with --interval"), (["--view", "trend"], "several snapshots"),
    (["--interval", 1, "--count", 1, "--view", "types"], "at least 2"),
    (["--interval", 1, "--count", "x"], "whole number"),
])
def test_options_that_make_no_series(words, cause):
    assert cause in heapinspect("-p", 2**22 + 1, *words, status=2).stderr


def test_when_rss_waits_without_touching_the_process(launch):
    target = launch("growing")
    time.sleep(0.2)
    before = switches(target.pid)
    with in_background("-p", target.pid, "--when-rss", resident(target.pid) + (30 << 20), "--csv") as tool:
        time.sleep(1)
        assert tool.poll() is None and switches(target.pid) == before
        target.tell("swell")
        output, _ = tool.communicate(timeout=60)
    assert tool.returncode == 0 and "\nstruct swelling,glibc,1," in output


def test_when_rss_says_that_the_process_ended(launch):
    target = launch("growing")
    with in_background("-p", target.pid, "--when-rss", "1T") as tool:
        time.sleep(1)
        target.process.kill()
        _, errors = tool.communicate(timeout=60)
    assert tool.returncode == 1 and "ended before it had 1.0 TiB" in errors
    assert "goes with -p" in heapinspect("--when-rss", "1G", "core", status=2).stderr
