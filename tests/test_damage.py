"""One bug in a heap gives a problem at the right place, and the rest of the heap is still counted."""

import json

import pytest
from harness import build, heapinspect
from harness.subjects import DAMAGED, NODES, count_nodes, parse_places, places

WORD = 8


@pytest.mark.parametrize("mode, kind, offset", [
    ("size-garbage", "damaged-header", -WORD),
    ("size-zero", "damaged-header", -WORD),
    ("size-plausible", "damaged-header", -WORD),
    ("terminator", "damaged-header", -WORD),
    ("top-size", "damaged-header", 0),
    ("tcache-cycle", "double-free", 0),
    ("fastbin-cycle", "double-free", 0),
    ("scribble", "broken-list", 0),
    ("cleared-link", "broken-list", 0),
    ("binned-link", "broken-list", 0),
    ("dangling", "dangling-pointer", 0),
])
def test_one_bug_is_one_problem(launch, mode, kind, offset):
    target = launch(DAMAGED, {"MODE": mode})
    problems = target.view("problems", "--fail-on", "problems", status=3)
    assert [(row["kind"], int(row["address"], 16)) for row in problems] == [(kind, places(target).mark + offset)]
    assert count_nodes("--fail-on", "leaks", *target.words()) == NODES


def test_the_neighbour_is_named_with_its_type(launch):
    target = launch(DAMAGED, {"MODE": "size-garbage"})
    [problem] = target.view("problems")
    assert f"past the end of {places(target).mark - 48:#x} (struct node, 40 bytes)" in problem["detail"]
    assert '"AAAAAAAA"' in problem["detail"]
    [problem] = target.view("problems", "--no-values")
    assert "AAAA" not in problem["detail"] and "4141" not in problem["detail"]


def test_dangling_pointers_of_one_field_are_one_problem(launch):
    target = launch(DAMAGED, {"MODE": "dangling"})
    [problem] = target.view("problems")
    [note] = [row["explanation"] for row in target.view("findings") if row["kind"] == "problems"]
    assert note.startswith("1 field points at freed memory")
    assert problem["detail"].startswith("struct session.account points at freed memory")
    assert problem["detail"].endswith("as in 1 more place")


def test_a_guessed_type_is_no_ground_for_a_problem(launch):
    target = launch(DAMAGED, {"MODE": "dangling-behind-a-guess"})
    types = {row["type"]: (row["count"], row["evidence"]) for row in target.view("types")}
    assert (types["struct registry"], types["struct session"]) == ((1, "inferred"), (3, "declared"))
    assert target.view("problems") == []


def test_an_owner_without_dwarf_confirms_no_guess(launch):
    target = launch("types/guess_elsewhere")
    assert {row["type"]: row["evidence"] for row in target.view("types")}["Session"] == "declared"
    assert target.view("problems") == []


def problems_at_abort(program, mode):
    done = heapinspect("--json", "--view", "problems", "--run", "--", program.path, mode, NODES, status=4)
    return json.loads(done.stdout)["rows"], done.stderr


@pytest.mark.parametrize("mode", ["double-free", "large-double-free"])
def test_the_block_that_was_freed_twice(mode):
    [problem], errors = problems_at_abort(build(DAMAGED), mode)
    assert problem["kind"] == "double-free" and "free_twice" in problem["detail"]
    assert int(problem["address"], 16) == parse_places(errors.splitlines()[0]).mark


def test_any_other_abort_of_malloc_is_quoted():
    [problem], _ = problems_at_abort(build(DAMAGED), "invalid-free")
    assert problem["kind"] == "malloc-abort" and "free(): invalid pointer" in problem["detail"]
