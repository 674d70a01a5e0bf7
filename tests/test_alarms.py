"""No leak and no problem is reported in a correct program, and what cannot be judged is called so."""

import subprocess
from pathlib import Path

import pytest
from harness import build, heapinspect, view
from harness.soak import PRELOADS, soak, start_busy, stops, verdict
from harness.subjects import AWKWARD, NODES, count_nodes, soon, thread_states

HIDING = "safety/hiding"


def states(*words):
    return {row["state"] for row in view("objects", *words)}


def check_undecided(*words, cause):
    assert states(*words) == {"reachable", "unknown"}
    errors = heapinspect("-q", "--fail-on", "leaks", *words, status=1).stderr
    assert "cannot be decided" in errors and cause in errors


def test_a_pointer_that_is_nowhere_is_a_leak(launch):
    [row] = launch(HIDING, {"MODE": "leak"}).view("leaks", "--fail-on", "leaks", status=3)
    assert (row["count"], row["shallow_bytes"]) == (1, 3000)


@pytest.mark.parametrize("mode", ["protected-page", "sealed-private-file", "shared-file", "own-break", "epoll-set",
                                  "signal-stack", "forked", "ending-thread"])
def test_nothing_is_leaked(launch, mode):
    assert states("--fail-on", "leaks,problems", launch(HIDING, {"MODE": mode}).core("save")) == {"reachable"}


@pytest.mark.parametrize("via", ["live", "core"])
def test_a_pointer_in_the_upper_half_of_a_vector_register(launch, via):
    if " avx " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the processor has no AVX")
    assert states(*launch(HIDING, {"MODE": "wide-vector"}).words(via)) == {"reachable"}


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc", "mimalloc"])
def test_the_caches_of_threads_that_a_fork_left_behind(launch, allocator):
    target = launch(HIDING, {"MODE": "forked", "LD_PRELOAD": PRELOADS[allocator]})
    assert states("--fail-on", "leaks,problems", *target.words()) == {"reachable"}


def test_a_shared_file_that_is_too_large_to_copy(launch):
    core = launch(HIDING, {"MODE": "vast-shared-file"}).core("save")
    check_undecided(core, cause="130.0 MiB of writable shared files")


@pytest.mark.parametrize("mode, via", [("undumped-data", "core"), ("undumped-data", "gcore"), ("undumped-bss", "core"),
                                       ("undumped-bss", "gcore"), ("undumped-block", "core"), ("shared-file", "core")])
def test_a_thinned_core(launch, mode, via):
    check_undecided(*launch(HIDING, {"MODE": mode}).words(via), cause="the core leaves out memory")


def test_a_thread_without_registers(launch):
    target = launch(AWKWARD, {"MODE": "unstoppable"})
    assert soon(lambda: "D" in thread_states(target.pid))
    assert "uninterruptible sleep" in heapinspect("-q", "--fail-on", "leaks", *target.words(), status=1).stderr


def test_a_malloc_that_cannot_be_read(launch):
    done = heapinspect("--view", "leaks", "--fail-on", "leaks", *launch("c_own_malloc").words(), status=1)
    assert "cannot be decided" in done.stderr and "Nothing is leaked" not in done.stdout


def test_data_that_looks_like_a_mapped_chunk(launch):
    [row] = launch(HIDING, {"MODE": "lookalike-and-leak"}).view("leaks", "--fail-on", "problems")
    assert row["count"] == 1 and row["shallow_bytes"] >= 1 << 20


@pytest.mark.parametrize("via", ["live", "core"])
def test_stacks_without_guard_mappings(launch, via):
    target = launch(HIDING, {"MODE": "guard-regions-and-leaks"})
    assert sum(row["count"] for row in target.view("leaks", via=via)) == 6
    assert not any(row["swapped_bytes"] or row["detail"] == "mapped by the program"
                   for row in target.view("memory", via=via))


def test_the_debugging_malloc(launch):
    target = launch(AWKWARD, {"LD_PRELOAD": "libc_malloc_debug.so.0", "MALLOC_CHECK_": "3"})
    assert count_nodes("--fail-on", "leaks,problems", *target.words()) == NODES


def test_the_signal_stack_of_ocaml(tmp_path):
    (tmp_path / "hello.ml").write_text('let () = print_endline "hello"')
    subprocess.run(["ocamlopt", "hello.ml", "-o", "hello"], cwd=tmp_path, check=True)
    assert view("leaks", "--fail-on", "leaks", "--run", "--", tmp_path / "hello") == []


@pytest.mark.parametrize("function", ["Init", "Populate"])
def test_tcmalloc_before_its_first_block(tmp_path, function):
    commands = ["set breakpoint pending on", "set startup-with-shell off",
                f"set environment LD_PRELOAD {PRELOADS['tcmalloc']}", f"break tcmalloc::CentralFreeList::{function}",
                "run", f"gcore {tmp_path / 'core'}"]
    subprocess.run(["gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), "/bin/true"], check=True)
    errors = heapinspect("--fail-on", "leaks", tmp_path / "core", status=1).stderr
    assert "cannot be decided" in errors and "version or build" not in errors


def test_an_object_of_tcmallocs_own():
    command = ["env", f"LD_PRELOAD={PRELOADS['tcmalloc']}", build(AWKWARD).path, "idle", NODES]
    assert view("leaks", "--fail-on", "leaks", "--run", "--", *command) == []


@pytest.mark.parametrize("allocator", PRELOADS)
def test_a_busy_program(allocator):
    assert set(soak(allocator, 3)) <= {"clean", "undecided"}


@pytest.mark.matrix
@pytest.mark.parametrize("allocator", PRELOADS)
def test_soak(allocator):
    verdicts = soak(allocator, 200)
    assert set(verdicts) <= {"clean", "undecided"} and verdicts["clean"] >= 190
    verdicts = soak(allocator, 50, is_planted=True)
    assert set(verdicts) <= {"one leak", "clean", "undecided"} and verdicts["one leak"] >= 45


@pytest.mark.matrix
@pytest.mark.parametrize("allocator", PRELOADS)
def test_a_thread_stopped_all_over_the_allocator(allocator):
    with start_busy(allocator, {"STRIDE": "7"}) as target:
        verdicts = {address: verdict(target.pid) for address in stops(target)}
    assert len(verdicts) > 200 and set(verdicts.values()) == {"clean"}
