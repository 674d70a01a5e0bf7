"""Cores in every wrapping, debug information in every place, and input that is wrong."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from harness import build, check_truth, heapinspect, view
from harness.programs import Program


def run(*words):
    return subprocess.run([str(word) for word in words], check=True, capture_output=True).stdout


def assert_refused(*words, status=1, saying):
    """One message, which gives the cause and then the next step."""
    done = heapinspect(*words, status=status)
    assert done.stdout == ""
    assert saying in done.stderr
    assert ";" in done.stderr or "--help" in done.stderr
    assert len(done.stderr.splitlines()) <= 2


def copy_of(name, folder):
    original = build(name)
    path = Path(shutil.copy(original.path, folder))
    return Program(path, original.command, {**original.env, "OUT": str(path)})


def test_saved_snapshot_is_private_and_answers_as_the_process_does(books):
    assert stat.S_IMODE(books.core().stat().st_mode) == 0o600
    assert books.view("objects", via="save") == books.view("objects")


def test_gdb_opens_a_saved_snapshot(books):
    output = run("gdb", "-nx", "-batch", "-ex", "print shelf->books[7]->year", "-ex", "thread apply all backtrace",
                 books.executable, books.core()).decode(errors="replace")
    assert "$1 = 1907" in output and " in reader (" in output and " in main (" in output


def test_gdb_reads_across_written_and_unwritten_pages_of_a_global(tmp_path):
    source, program, core = tmp_path / "table.c", tmp_path / "table", tmp_path / "core"
    source.write_text("long table[4096] = {1}; int main(void) { table[1500] = 42; table[3500] = 43; }")
    run("gcc", "-g", source, "-o", program)
    heapinspect("--save", core, "--no-report", "--run", "--", program)
    output = run("gdb", "-nx", "-batch", "-ex", "print table", program, core).decode()
    assert "{1, 0 <repeats 1499 times>, 42, 0 <repeats 1999 times>, 43, 0 <repeats 595 times>}" in output


def test_executable_may_come_first_or_not_at_all(books):
    assert view("types", books.executable, books.core()) == view("types", books.core()) == books.view("types")


@pytest.mark.parametrize("packer", ["zstd", "gzip", "xz", "lz4"])
def test_compressed_core(books, tmp_path, packer):
    packed = tmp_path / "core"
    packed.write_bytes(run(packer, "-1", "-c", books.core()))
    assert view("types", packed) == books.view("types")


@pytest.mark.parametrize("command", [["cat"], ["zstd", "-c"]])
def test_core_from_a_pipe(books, command):
    done = heapinspect("--json", "-", input=run(*command, books.core()), text=False)
    assert json.loads(done.stdout)["rows"] == books.view("types")


def test_target_runs_on_untraced(launch):
    target = launch("c_books")
    target.view("types")
    assert b"TracerPid:\t0\n" in Path(f"/proc/{target.pid}/status").read_bytes()
    target.process.communicate(timeout=60)
    assert target.process.returncode == 0


def test_without_debug_information_every_object_is_still_counted(launch, tmp_path):
    program = copy_of("c_census", tmp_path)
    run("strip", program.path)
    target = launch(program)
    check_truth(target)
    done = heapinspect("--json", *target.words())
    [warning] = json.loads(done.stdout)["warnings"]
    assert "c_census has no debug information" in warning and "-g" in warning
    assert warning in done.stderr


def split_debug_file(program):
    debug = program.path.with_suffix(".debug")
    run("objcopy", "--only-keep-debug", program.path, debug)
    run("strip", program.path)
    return debug


def test_debug_file_is_found_by_its_link(launch, tmp_path):
    program = copy_of("c_books", tmp_path)
    run("objcopy", f"--add-gnu-debuglink={split_debug_file(program)}", program.path)
    assert [row["count"] for row in launch(program).view("types", "--type", "struct book")] == [30]


def test_debug_file_is_found_by_build_id(launch, tmp_path):
    program = copy_of("c_books", tmp_path)
    build_id = run("readelf", "-n", program.path).decode().partition("Build ID:")[2].split()[0]
    os.renames(split_debug_file(program), tmp_path / "debug" / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug")
    target = launch(program)
    assert "struct book" not in [row["type"] for row in target.view("types")]
    rows = target.view("types", "--type", "struct book", "--debug-dir", tmp_path / "debug")
    assert [row["count"] for row in rows] == [30]


def test_deleted_executable_of_a_live_process_is_still_read(launch, tmp_path):
    program = copy_of("c_books", tmp_path)
    target = launch(program)
    program.path.unlink()
    assert [row["count"] for row in target.view("types", "--type", "struct book")] == [30]


def test_unknown_allocator_is_not_shown_as_an_empty_heap(launch):
    done = heapinspect("--json", "--view", "objects", *launch("c_own_malloc").words())
    assert "cannot walk" in done.stderr
    assert sum(row["size"] for row in json.loads(done.stdout)["rows"] if row["heap"] == "mmap") >= 4 << 20


def test_no_such_process():
    beyond_any_pid = int(Path("/proc/sys/kernel/pid_max").read_text())
    assert_refused("-p", beyond_any_pid, saying=f"no process {beyond_any_pid}")


def test_process_that_has_exited():
    with subprocess.Popen(["true"]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert_refused("-p", child.pid, saying="zombie")


def test_process_that_forbids_tracing(launch):
    target = launch("c_undumpable")
    without_the_right = ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-all"] if os.geteuid() == 0 else []
    done = heapinspect(*target.words(), status=1, under=without_the_right)
    assert "permission" in done.stderr.lower() and ("sudo" in done.stderr or "SYS_PTRACE" in done.stderr)


@pytest.mark.parametrize("contents, saying", [(None, "cannot open"), (b"", "is empty"), (b"text\n" * 99, "not an ELF")])
def test_file_that_is_no_core(tmp_path, contents, saying):
    if contents is not None:
        (tmp_path / "core").write_bytes(contents)
    assert_refused(tmp_path / "core", saying=saying)


def test_directory_or_program_in_place_of_a_core(books, tmp_path):
    assert_refused(tmp_path, saying="is a directory")
    assert_refused(books.executable, saying="is a program")


def test_wrong_executable(books):
    assert_refused(books.core(), build("c_census").path, saying="not the executable of this core")


def test_address_that_no_object_holds(books):
    assert_refused("--view", "fields", "--address", "0x10", *books.words("save"), saying="0x10")
    assert_refused("--view", "fields", "--address", "no_such_global", *books.words("save"), saying="no_such_global")


@pytest.mark.parametrize("words, saying", [
    (["--no-such-option"], "no-such-option"),
    (["--view", "nonsense"], "nonsense"),
    (["--format", "nonsense"], "nonsense"),
    (["--top", "many"], "many"),
    (["--top", "-1"], "-1"),
    (["--view", "fields"], "--address"),
    (["-p", "twelve"], "twelve"),
    (["--save", "copy"], "--save"),
    (["--view", "types", "--depth", "2"], "--depth"),
    (["--view", "path"], "--address"),
    (["--view", "path", "--address", "shelf", "--type", "book"], "either"),
    (["--suppress", "book"], "--fail-on leaks"),
])
def test_wrong_usage(books, tmp_path, monkeypatch, words, saying):
    monkeypatch.chdir(tmp_path)
    assert_refused(*words, books.core(), status=2, saying=saying)


@pytest.mark.parametrize("words", [["--no-values"], ["--top", "1"], ["--ignore-root", "shelf"], ["--hints", "file"]])
def test_no_report_refuses_what_it_would_ignore(books, tmp_path, words):
    assert_refused("--no-report", "--save", tmp_path / "core", *words, *books.words(), status=2, saying="--no-report")


@pytest.mark.parametrize("option", ["--sysroot", "--debug-dir"])
def test_folder_that_is_not_there(books, tmp_path, option):
    assert f"{option} {tmp_path}/typo is no folder" in heapinspect(option, tmp_path / "typo", books.core()).stderr
    assert heapinspect(option, tmp_path, books.core()).stderr == ""


def test_one_target_is_needed(books):
    assert "--help" in heapinspect(status=2).stderr
    assert_refused(*books.words(), books.core(), status=2, saying="-p")


def test_help_and_version():
    assert "--view" in heapinspect("--help").stdout
    assert heapinspect("--version").stdout.startswith("heapinspect ")
