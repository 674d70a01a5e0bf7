"""Large heaps take paths of their own, on which the work is split among threads."""

import pytest
from harness import check_truth, heapinspect
from harness.programs import I386


@pytest.mark.parametrize("flags", ["", pytest.param("-m32", marks=pytest.mark.matrix)])
def test_nothing_is_lost_when_the_work_is_split(launch, flags):
    target = launch("c_broad", FLAGS=flags)
    check_truth(target, "-j3", via="save", recall=100, precision=100)
    assert target.view("problems", via="save") == []


@pytest.mark.parametrize("flags", ["", pytest.param(I386, marks=pytest.mark.matrix, id="-m32")])
def test_nothing_is_lost_when_containers_are_read_on_threads(launch, flags):
    check_truth(launch("cpp_broad", FLAGS=flags), "-j3", via="save", recall=100, precision=100)


def test_only_the_words_that_a_container_uses_own_its_blocks(launch):
    query = """select t.type, p.link, count(*) from pointers p join objects t on t.address = p.target
               where t.type in ('char[]', 'Spare') and p.holder in (select address from objects) group by 1, 2"""
    words = ["--csv", "--sql", query, *launch("cpp_broad").words("save")]
    [output] = {heapinspect("-j", jobs, *words).stdout for jobs in (1, 5)}
    counts = {(name, link): int(count) for name, link, count in (line.split(",") for line in output.splitlines()[1:])}
    names, lines, remarks = 40000, 2 * 40000 + 13334, 8
    assert counts.pop(("char[]", "owning")) == names + lines + remarks
    assert counts.pop(("char[]", "stale")) >= 2 * 400  # freed blocks leave more
    assert counts == {("Spare", "stale"): 4000}


def test_the_answer_is_the_same_at_every_number_of_jobs(launch):
    words = launch("c_broad").words("save")
    for name in ("types", "objects", "tree"):
        outputs = {heapinspect("--csv", "--view", name, "-j", jobs, *words).stdout for jobs in (1, 2, 5)}
        assert len(outputs) == 1 and "struct leaf" in outputs.pop()


@pytest.mark.parametrize("setting", [{"OMP_THREAD_LIMIT": "2"}, {"OMP_DYNAMIC": "true"}])
def test_the_answer_is_the_same_with_fewer_threads_than_jobs(launch, setting):
    words = ["--csv", "--view", "objects", *launch("c_broad").words("save")]
    alone = heapinspect("-j1", *words).stdout
    assert "struct leaf" in alone and heapinspect("-j64", *words, env=setting).stdout == alone


def test_damage_far_into_a_heap_is_found(launch):
    target = launch("c_broad", {"DAMAGE": "1"})
    [problem] = target.view("problems")
    assert (problem["kind"], problem["address"]) == ("damaged-header", (target.folder / "damage").read_text().strip())
    [row] = target.view("types", "--type", "struct item")
    assert row["count"] == 40000
