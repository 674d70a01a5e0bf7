"""Containers beyond the basic programs, values in `fields`, and hints."""
import re

import pytest
from harness import check_truth, heapinspect, start


@pytest.fixture(scope="module")
def hidden():
    with start("c_hidden") as target:
        yield target


@pytest.fixture(scope="module")
def more():
    with start("cpp_more") as target:
        yield target


def counts(target, *options):
    return {row["type"]: (row["count"], row["evidence"]) for row in target.view("types", *options, via="save")}


def test_more_containers(more):
    check_truth(more, recall=100, precision=100)


@pytest.mark.parametrize("variables", [{"CXX": "clang++", "FLAGS": "-fstandalone-debug"}, {"FLAGS": "-fno-rtti"}])
def test_more_containers_built_otherwise(launch, variables):
    check_truth(launch("cpp_more", **variables), recall=100, precision=100)


def test_more_rust(launch):
    check_truth(launch("rust_more"), recall=100, precision=100)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_headers_and_prefixes(launch, compiler):
    check_truth(launch("c_headers", CC=compiler), recall=100, precision=100)


def test_text_after_a_hinted_header_is_no_second_element(launch):
    found = counts(launch("c_headers"), "--hint", "struct slot.value.pointer = struct twin *")
    assert found["struct twin"] == (300, "hint")


def test_base_of_an_undescribed_class_is_no_array(launch):
    found = counts(launch("types/undescribed"))
    assert found["Shape[]"] == (1, "declared")
    assert found["? via shapes"] == (100, "none")


def test_numbers_that_were_never_set_do_not_outweigh_the_pointers(launch):
    check_truth(launch("types/never_set"), recall=100, precision=100)


def test_tables_with_marked_or_aligned_slots(launch):
    check_truth(launch("types/open_tables"), recall=100, precision=100)


def test_links_that_malloc_left_are_no_members(launch):
    check_truth(launch("types/leftover_links"), recall=100, precision=100)


@pytest.mark.parametrize("holder", ["stale_link", "stale_timer", "addresses"])
def test_a_table_of_words_passes_for_no_struct(launch, holder):
    assert f"? via {holder}" in counts(launch("types/tables_of_words"))


def test_a_linked_library_lends_no_type_to_a_program_without_dwarf(launch):
    found = counts(launch("types/described_library"))
    assert found["answer"][0] == 1


def test_ties_are_broken(launch):
    target = launch("types/ties")
    check_truth(target, recall=100, precision=100)
    assert not {"struct origin[]", "struct promise[]"} & set(counts(target))  # the arena holds both


@pytest.mark.parametrize("name", ["c_layouts", "cpp_layouts"])
def test_blocks_that_differ_from_their_declarations(launch, name):
    check_truth(launch(name), recall=100, precision=100)


@pytest.mark.parametrize("tag", ["kind", "op"])
def test_a_tag_may_have_any_name(launch, tag):
    check_truth(launch("types/tags", TAG=tag), recall=100, precision=100)


def test_twins_are_told_apart_by_their_functions_and_tags(launch):
    check_truth(launch("types/methods"), recall=100, precision=100)


def test_raw_and_aligned_storage(launch):
    check_truth(launch("types/raw_storage"), recall=100, precision=100)


def test_leaked_blocks(launch):
    check_truth(launch("types/leaks"), recall=100, precision=100)


def test_no_name_goes_against_the_evidence_or_by_the_order_of_pointers(launch):
    target = launch("types/doubts")
    names = {row["address"]: row["type"] for row in target.view("objects")}
    claims = [line.split("\t") for line in target.truth.read_text().splitlines()]
    assert [names[address] if names[address][0] != "?" else "none" for _, address, *_ in claims] == \
        [name for *_, name in claims]


def reason(target, address):
    [row] = [row for row in target.view("fields", "--address", address, via="save") if row["field"] == "(type)"]
    return row["value"]


def test_fields_names_the_candidates_of_a_tie(hidden):
    address = hidden.view("objects", "--address", "settings", via="save")[0]["address"]
    assert {"struct width", "struct height"} <= set(re.findall(r"struct \w+", reason(hidden, address)))


def test_fields_names_the_runner_up(launch):
    target = launch("types/tags", TAG="op")
    address = target.truth.read_text().split("\t")[1]  # a range of zeros
    assert reason(target, address) == "inferred: the other blocks with its tag have that type; " \
                                      "the runner-up is struct pair"


def test_lua(launch, monkeypatch):
    monkeypatch.setenv("HEAPINSPECT_WITHOUT", "lua")
    check_truth(launch("types/lua_state"), recall=99.9, precision=99.9)


def test_fields_shows_values_and_the_reason(more):
    rows = {row["field"].strip(): row["value"] for row in more.view("fields", "--address", "app::card")}
    assert rows["(type)"].startswith("declared: ")
    assert rows["name"] == '"a name too long to be kept in place"'
    assert (rows["scores"], rows["colour"], rows["(value)"]) == ("3 elements", "green", "41")


def test_no_values_hides_them(more):
    assert "too long" not in heapinspect("--address", "app::card", "--no-values", *more.words()).stdout


def test_unused_capacity_is_waste(more):
    [row] = [row for row in more.view("waste", "--type", "long[]") if row["kind"] == "capacity"]
    assert row["wasted_bytes"] == pytest.approx(99000 * 8, abs=4096)


def test_twins_stay_unknown(hidden):
    found = counts(hidden)
    assert found["? via widths > struct cell.value"] == (100, "none")
    assert found["? via heights > struct cell.value"] == (200, "none")
    assert not {"struct width", "struct height", "struct timer", "struct alarm"} & set(found)


@pytest.mark.parametrize("hint, name, count", [
    ("struct cell.value = struct width *", "struct width", 300),
    ("heights > struct cell.value = struct height *", "struct height", 200),
    ("struct link.next = struct timer.link", "struct timer", 100),
    ("struct value.as when kind=2 = struct height *", "struct height", 150),
])
def test_hint(hidden, hint, name, count):
    assert counts(hidden, "--hint", hint)[name] == (count, "hint")


def test_hint_for_one_object(hidden):
    [row] = hidden.view("objects", "--address", "settings", via="save")
    assert counts(hidden, "--hint", f"{row['address']} = struct width")["struct width"] == (1, "hint")


def test_hints_file(hidden, tmp_path):
    path = tmp_path / "hints"
    path.write_text("version 1\n# the two lists\n\nwidths > struct cell.value = struct width *\n"
                    "heights > struct cell.value = struct height *\n")
    found = counts(hidden, "--hints", path)
    assert (found["struct width"], found["struct height"]) == ((100, "hint"), (200, "hint"))


@pytest.mark.parametrize("hint, warning", [
    ("struct cell.value = struct nothing *", "there is no type struct nothing"),
    ("struct cell.nothing = struct width *", "no such field"),
    ("struct cell.value = struct huge *", "does not fit 300 of 300 objects"),
    ("nowhere > struct cell.value = struct width *", "applies to no object"),
])
def test_useless_hint_gets_a_warning(hidden, hint, warning):
    assert warning in heapinspect("--hint", hint, *hidden.words("save")).stderr


def test_malformed_hints_are_refused(hidden, tmp_path):
    assert "is no hint" in heapinspect("--hint", "struct cell", *hidden.words("save"), status=2).stderr
    (tmp_path / "hints").write_text("version 3\n")
    assert "hints:1" in heapinspect("--hints", tmp_path / "hints", *hidden.words("save"), status=1).stderr
