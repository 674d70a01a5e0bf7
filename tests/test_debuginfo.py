"""DWARF and symbols as compilers and linkers really emit them."""

import subprocess

import pytest
from harness import check_truth, heapinspect, view


def run(command, folder):
    subprocess.run(["bash", "-ec", command], cwd=folder, check=True)


@pytest.mark.parametrize("name, variables", [
    ("namesakes", {"CC": "gcc"}), ("namesakes", {"CC": "clang"}), ("local_types", {"CXX": "g++"}),
])
def test_types_of_one_name_in_two_files(launch, name, variables):
    check_truth(launch(f"debuginfo/{name}", **variables), recall=100, precision=100)


def test_a_declaration_that_two_definitions_fit_gives_neither(tmp_path):
    (tmp_path / "a.c").write_text("struct state { long apples[4]; } *unused_a;")
    (tmp_path / "b.c").write_text("""#include <stdlib.h>
        struct state { double pears[4]; }; struct state *make(void) { return calloc(1, sizeof(struct state)); }""")
    (tmp_path / "main.c").write_text("struct state *make(void), *kept; int main(void) { kept = make(); }")
    run("gcc -g a.c b.c main.c -o program", tmp_path)
    rows = view("fields", "--address", "kept", "--run", "--", tmp_path / "program")
    assert rows and not any("apples" in row["field"] for row in rows)


@pytest.mark.parametrize("compiler, flags", [
    ("clang++", "-fdebug-types-section"),
    ("clang++", "-gsimple-template-names"),
    ("clang++", "-gsimple-template-names -fdebug-types-section -gsplit-dwarf"),
    ("g++", "-gsplit-dwarf -fdebug-types-section"),
    ("g++", "-gsplit-dwarf -fdebug-types-section -gdwarf-4"),
])
def test_abbreviated_dwarf(launch, compiler, flags):
    target = launch("debuginfo/templates", CXX=compiler, FLAGS=flags)
    check_truth(target, via="save", recall=100, precision=100)
    done = heapinspect("--view", "threads", *target.words("save"))
    assert "templates.cpp:" in done.stdout and not done.stderr
    assert target.view("roots", "--root", "main(): in_hand", via="save")


@pytest.mark.parametrize("variables", [
    {"CC": "gcc", "LATE_FLAGS": "-mtls-dialect=gnu2", "EARLY_FLAGS": "-s"},
    {"CC": "clang", "LATE_FLAGS": "-ftls-model=initial-exec"},
])
def test_variables_that_were_moved_split_or_dropped(launch, variables):
    target = launch("debuginfo/variables", **variables)
    check_truth(target, via="save", recall=100, precision=100)
    types = {row["root"]: row["type"] for row in target.view("roots", via="save")}
    assert (types["registry"], types["users"], types["late_users"]) == ("struct registry", *["struct user *"] * 2)


@pytest.mark.parametrize("via", ["live", "core"])
def test_the_kernels_io_threads_hold_nothing(launch, via):
    target = launch("debuginfo/io_uring")
    check_truth(target, via=via, recall=100, precision=100)
    assert {row["thread"] for row in target.view("threads", via=via) if row["frame"] is not None} == {target.pid}


C_PROGRAM = """#include <stdlib.h>
    struct user { struct user *next; double score[9]; } *users;
    __attribute__((noinline)) static void serve_requests(void) { users = calloc(1, sizeof *users); _Exit(0); }
    int main(void) { serve_requests(); }"""
RUST_PROGRAM = "fn main() { std::mem::forget(vec![1u64; std::env::args().count()]); }"


@pytest.mark.parametrize("command, has_types", [
    ("gcc -g1 p.c", False), ("clang -gline-tables-only p.c", False),
    ("rustc -C debuginfo=1 -C prefer-dynamic -C rpath p.rs", False),  # Debian's standard library has types
    ("gcc -g -O2 -flto p.c", True), ("rustc -g p.rs", True),
])
def test_lines_without_types_get_a_warning(tmp_path, command, has_types):
    (tmp_path / "p.c").write_text(C_PROGRAM)
    (tmp_path / "p.rs").write_text(RUST_PROGRAM)
    run(f"{command} -o p", tmp_path)
    assert ("build it with -g" in heapinspect("--csv", "--run", "--", tmp_path / "p").stderr) != has_types


@pytest.mark.parametrize("is_damaged", [False, True])
def test_function_names_from_mini_debuginfo(tmp_path, is_damaged):
    (tmp_path / "p.c").write_text(C_PROGRAM)
    run(f"""gcc -g p.c -o p; objcopy --only-keep-debug p debug; objcopy -S -K serve_requests debug mini; xz mini
            {'truncate -s -40 mini.xz' * is_damaged}
            strip p; objcopy --add-section .gnu_debugdata=mini.xz p""", tmp_path)
    functions = [row["function"] for row in view("threads", "--run", "--", tmp_path / "p")]
    assert ("serve_requests" in functions) != is_damaged
