"""The first finding names the cause, and the other views bear it out."""
import shlex

import pytest
from harness import TESTDATA, check_truth, heapinspect
from harness.causes import CAUSES as FOLDER, causes_in

CAUSES = {str(cause): cause for cause in causes_in(FOLDER)}


@pytest.mark.parametrize("name", [name if cause.variant else pytest.param(name, marks=pytest.mark.matrix)
                                  for name, cause in CAUSES.items()])
def test_first_finding(name):
    with CAUSES[name].start() as target:
        check_truth(target, via="save")
        findings = target.view("findings", via="save")
        assert all(len(row["explanation"].encode()) <= 240 for row in findings)
        assert heapinspect(*shlex.split(findings[0]["next"])[1:]).stdout.count("\n") >= 2


def test_a_findings_path_names_its_objects_in_options():
    with CAUSES["sharded_cache"].start() as target:
        first = target.view("findings", via="save")[0]
        types = target.view("types", "--root", first["subject"], via="save")
        assert sum(row["shallow_bytes"] for row in types) == first["bytes"]
        assert {row["type"]: row["count"] for row in types}["struct item"] == 20000
        assert target.view("path", "--address", first["subject"], via="save")[0]["via"] == "shards"


def test_holders_tell_the_owner_from_its_indexes():
    with CAUSES["owner_and_indexes"].start() as target:
        rows = target.view("holders", "--type", "Record", via="save")
        assert [(row["holder"], row["link"], row["reached_count"]) for row in rows[:1]] == [("store", "owning", 5000)]
        assert rows[0]["retained_bytes"] == pytest.approx(5000 * 2000, rel=0.01)
        indexes = [row for row in rows if row["holder"].startswith("by_") and row["link"] == "plain"]
        assert [(row["reached_count"], row["retained_bytes"]) for row in indexes] == [(5000, 0)] * 2
        record = target.view("objects", "--type", "Record", via="save")[100]["address"]
        assert sorted(row["link"] for row in target.view("referrers", "--address", record, via="save")) == [
            "owning", "plain", "plain"]
        assert target.view("path", "--address", record, via="save")[-1]["link"] == "owning"


def test_holders_count_what_only_one_field_keeps():
    with CAUSES["kept_by_its_timer"].start() as target:
        rows = {row["holder"]: row for row in target.view("holders", "--type", "Session> block")
                if row["link"] != "stale"}
        assert (rows["timers"]["reached_count"], rows["timers"]["only_count"]) == (5500, 5000)
        assert (rows["connected"]["reached_count"], rows["connected"]["only_count"]) == (500, 0)


def test_ways_back_and_cursors_are_borrowed():
    with CAUSES["cache_with_a_cursor"].start() as target:
        links = {row["holder"]: row["link"] for row in target.view("holders", "--type", "struct (item|cache)$")}
        assert (links["thumbnails"], links["thumbnails.buckets"]) == ("plain", "plain")
        assert links["struct item.cache"] == "borrowed"
        assert not any(row["root"] == "last_used" for row in target.view("roots"))


def test_a_popped_job_does_not_own_the_queue(launch):
    target = launch("popped_jobs")
    kept = {row["root"]: row["retained_count"] for row in target.view("roots")}
    expected = {"queue": 3001, "pool": 2501, "stack": 2000, "reused": 1500, "list": 1000, "history": 500}
    assert {root: count for root, count in kept.items() if count > 100} == {**expected, "journal": 750}
    assert target.view("roots", "--root", "journal.head")[0]["retained_count"] == 750


@pytest.mark.parametrize("flags", ["", "-s"])
@pytest.mark.parametrize("compiler", ["c++", TESTDATA / "corpus/oracle/clang-libcxx"], ids=["libstdc++", "libc++"])
def test_a_leak_takes_in_what_only_stray_pointers_reach(launch, compiler, flags):
    check_truth(launch("pinned_cycles", CXX=str(compiler), FLAGS=flags))


def test_a_stripped_table_is_counted_by_its_classes(launch):
    check_truth(launch("stripped_classes"))


def test_old_links_of_malloc_are_no_sign_of_a_size_prefix(launch):
    """They lead 64 bytes into blocks of 72, in which a member is 1. Those blocks lost their type."""
    check_truth(launch("causes/exam/step_up_overwrites_grants"))


def test_another_holder_is_no_growth(launch):
    before, after = (launch("c_planted", env={"CAUSE": cause}) for cause in ("cache", "cache elsewhere"))
    assert after.view("roots")[0]["root"] != before.view("roots")[0]["root"]
    assert [row for row in after.view("findings", "--baseline", before.core()) if row["kind"] == "growth"] == []


def test_top_bounds_the_tree_and_cuts_no_path(books):
    rows = heapinspect("--view", "tree", "--top", 5, "--depth", 9, *books.words("save")).stdout.splitlines()[1:-1]
    assert len(rows) == 5
    text = heapinspect("--view", "path", "--type", "struct (page|lamp)", "--top", 1, *books.words("save")).stdout
    assert "struct page" in text and "struct lamp" not in text
