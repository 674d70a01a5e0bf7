"""Every object, type and root of programs that know their own heap, from each kind of input."""

import pytest

from harness import check_truth

COMPILERS = {"gcc": {"CC": "gcc", "CXX": "g++"}, "clang": {"CC": "clang", "CXX": "clang++"}}


@pytest.mark.parametrize("via", ["live", "save", "gcore", "core"])
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", ["c_census", "c_declared"])
def test_declared_heap(launch, name, compiler, via):
    check_truth(launch(name, **COMPILERS[compiler]), via=via)


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-no-pie", "-static", "-gz"])
def test_other_ways_to_build(launch, flags):
    check_truth(launch("c_declared", FLAGS=flags))


@pytest.mark.parametrize("via", ["live", "core"])
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", ["c_idioms", "cpp_stl"])
def test_types_that_declarations_hide(launch, name, compiler, via):
    check_truth(launch(name, **COMPILERS[compiler]), via=via)


@pytest.mark.parametrize("via", ["live", "core"])
def test_rust_containers(launch, via):
    check_truth(launch("rust_std"), via=via)


def test_demo_shows_its_cache_and_its_leak(launch):
    target = launch("demo")
    assert target.view("roots")[0]["root"] == "thumbnail_cache"
    assert 0.98 * 1200 <= target.view("leaks")[0]["count"] <= 1200  # one in 25 of 30,000


def test_demo_names_the_leaked_type(launch):
    assert launch("demo").view("leaks")[0]["type"] == "struct request"


@pytest.mark.parametrize("claim, fault", [
    ("object\t0x10\t8\t*", "missing or too small"),
    ("object\t{shelf}\t8\tstruct book", "recall 0.0%"),
    ("leaked\t{shelf}\t8\t*", "leaks not found"),
    ("freed\t{shelf}", "freed but listed"),
    ("count\tglibc\tstruct book\t31\t1", "30, expected 31"),
])
def test_a_false_claim_is_caught(launch, claim, fault):
    target = launch("c_books")
    [shelf] = [line.split()[1] for line in target.truth.read_text().splitlines() if line.startswith("shelf")]
    target.truth.write_text(claim.format(shelf=shelf))
    with pytest.raises(AssertionError, match=fault):
        check_truth(target)


def test_other_data_is_no_mapped_chunk(launch):
    check_truth(launch("c_lookalike"))


def test_pointers_to_elements_do_not_own_the_array(launch):
    check_truth(launch("c_elements"))
