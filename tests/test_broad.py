"""Large heaps take paths of their own, on which the work is split among threads."""

import pytest
from harness import check_truth, heapinspect


@pytest.mark.parametrize("flags", ["", pytest.param("-m32", marks=pytest.mark.matrix)])
def test_nothing_is_lost_when_the_work_is_split(launch, flags):
    target = launch("c_broad", FLAGS=flags)
    check_truth(target, "-j3", via="save", recall=100, precision=100)
    assert target.view("problems", via="save") == []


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
