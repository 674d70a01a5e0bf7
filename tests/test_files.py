"""Finding a target's binaries and debug information, and saying why some cannot be used."""

import contextlib
import http.server
import os
import pty
import re
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from harness import BINARY, TESTDATA, build, environment, heapinspect, start
from harness.subjects import AWKWARD, NODES, count_nodes, count_untyped_nodes, in_mount_namespace


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def copy(path, folder, name="subject"):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(path, folder / name))


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path))[1]


def decoy():
    return build(AWKWARD, FLAGS="-Dnode=decoy").path


def running(executable, **env):
    return start(AWKWARD, {"EXECUTABLE": str(executable), **env})


@pytest.fixture
def plain(tmp_path):
    """A copy of the program that the test may change."""
    return copy(build(AWKWARD).path, tmp_path / "bin")


@pytest.fixture
def stripped(plain):
    run("strip", plain)
    return plain


def keep_debug(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", build(AWKWARD).path, path)
    return path


def saved_core(executable, **env):
    with running(executable, **env) as target:
        return shutil.move(target.core("save"), executable.parent.parent / f"{executable.parent.name}.core")


@pytest.mark.parametrize("flags", ["-fno-PIE -no-pie -gdwarf-4", "-static -gz", "-flto", "-gsplit-dwarf"])
def test_ways_to_build(launch, flags):
    assert count_nodes("--fail-on", "leaks,problems", *launch(AWKWARD, FLAGS=flags).words("save")) == NODES


def test_a_live_executable_that_was_replaced(plain, tmp_path):
    with running(plain) as target:
        copy(decoy(), tmp_path).replace(plain)
        assert count_nodes("-p", target.pid) == NODES


def test_another_build_is_never_used(plain):
    core = saved_core(plain)
    assert build_id(plain) in heapinspect(core, decoy(), status=1).stderr
    shutil.copy(decoy(), plain)
    done = heapinspect("--view", "types", core)
    assert "another build" in done.stderr and "decoy" not in done.stdout


def test_files_are_read_as_a_container_sees_them(stripped, tmp_path):
    run("objcopy", f"--add-gnu-debuglink={keep_debug(stripped.with_name('subject.dbg'))}", stripped)
    outside, script = copy(decoy(), tmp_path / "outside"), tmp_path / "enter"
    script.write_text(f'mount --bind "{stripped.parent}" "{outside.parent}" && exec "$@"')
    launcher = f"{' '.join(in_mount_namespace())} sh {script}"
    with running(outside, LAUNCHER=launcher) as target:
        assert count_nodes("-p", target.pid) == NODES


def test_sysroot(plain, tmp_path):
    core, root = saved_core(plain), tmp_path / "root"
    copy(plain, root / plain.parent.relative_to("/"))
    plain.unlink()
    assert count_nodes("--sysroot", root, core) == NODES


def test_debug_dir(stripped, tmp_path):
    core, name = saved_core(stripped), build_id(stripped)
    assert count_untyped_nodes(core) == NODES
    assert "--debug-dir" in heapinspect(core).stderr
    keep_debug(tmp_path / "store/.build-id" / name[:2] / f"{name[2:]}.debug")
    assert count_nodes("--debug-dir", tmp_path / "store", core) == NODES


def test_types_that_dwz_moved(plain, tmp_path):
    run("dwz", "-m", plain.with_name("common.dwz"), "-M", "common.dwz", plain, copy(plain, tmp_path))
    core = saved_core(plain)
    assert count_nodes(core) == NODES
    plain.with_name("common.dwz").unlink()
    assert "common.dwz, which is missing; give --debug-dir" in heapinspect(core).stderr


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(plain, method):
    core = saved_core(plain)
    frames = heapinspect("--view", "threads", core).stdout
    run("objcopy", f"--compress-debug-sections={method}", plain)
    assert count_nodes(core) == NODES
    assert "awkward.c:" in frames == heapinspect("--view", "threads", core).stdout


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu"])
def test_unwind_tables_in_a_compressed_section(tmp_path, method):
    """Go's linker writes them so."""
    program = copy(build(AWKWARD, FLAGS="-fno-asynchronous-unwind-tables").path, tmp_path / "bin")
    run("objcopy", f"--compress-debug-sections={method}", program)
    core = saved_core(program)
    assert count_nodes(core) == NODES
    assert "__libc_start" in heapinspect("--view", "threads", "--csv", core).stdout


@pytest.mark.parametrize("method", ["zlib", "zstd"])
@pytest.mark.parametrize("offset, damage", [(8, b"\xff" * 8), (8, b"\x01\x00"), (24, b"\xff" * 64)])
def test_a_damaged_size_or_stream_of_a_compressed_section(plain, method, offset, damage):
    core = saved_core(plain)
    run("objcopy", f"--compress-debug-sections={method}", plain)
    with plain.open("r+b") as file:
        file.seek(int(re.search(r"\.debug_info +\w+ +\w+ (\w+)", run("readelf", "-SW", plain))[1], 16) + offset)
        file.write(damage)
    assert count_untyped_nodes(core) == NODES
    assert "damaged" in heapinspect(core).stderr


def pack_with_dwz5(folder):
    twins = [copy(build(AWKWARD).path, folder, name) for name in ("subject", "twin")]
    run("dwz", "-5", "-m", folder / "common", *twins)


def pack_with_dwp(folder):
    run("gcc", "-gdwarf-4", "-gsplit-dwarf", "-pthread", TESTDATA / "safety/awkward.c", "-o", "subject", cwd=folder)
    run("dwp", "-e", "subject", cwd=folder)
    for path in folder.glob("*.dwo"):
        path.unlink()


@pytest.mark.parametrize("pack, way_out", [(pack_with_dwz5, "without -5"), (pack_with_dwp, ".dwo")])
def test_what_libdw_cannot_read_is_named(tmp_path, pack, way_out):
    pack(tmp_path)
    with running(tmp_path / "subject") as target:
        done = heapinspect("--csv", "-p", target.pid)
    assert (way_out in done.stderr) != ("\nstruct node," in done.stdout)  # a later libdw may read it


@pytest.mark.parametrize("depth, is_shallow", [(60, True), (300, False)])
@pytest.mark.parametrize("level", ["struct t{1} {{ t{0} in; }}; typedef struct t{1} t{1};", "typedef t{0} t{1};"])
def test_deeply_nested_types(tmp_path, level, depth, is_shallow):
    levels = "\n".join(level.format(i, i + 1) for i in range(depth))
    (tmp_path / "deep.c").write_text(f"""#include <stdlib.h>
        typedef struct leaf {{ long a, b, c; }} *t0; {levels} t{depth} deep;
        int main(void) {{ *(t0 *)&deep = calloc(1, sizeof(struct leaf)); }}""")
    run("gcc", "-g", "deep.c", "-o", "deep", cwd=tmp_path)
    done = heapinspect("--csv", "--run", "--", tmp_path / "deep")
    is_typed, has_warning = "\nstruct leaf," in done.stdout, "levels deep" in done.stderr
    assert (is_typed and not has_warning) if is_shallow else (is_typed or has_warning)


def test_callbacks_that_take_callbacks(tmp_path):
    levels = "\n".join(f"typedef void (*f{i + 1})({', '.join([f'f{i}'] * 8)});" for i in range(16))
    (tmp_path / "calls.c").write_text(f"""#include <stdlib.h>
        typedef int f0; {levels} struct handler {{ f16 call; long a, b; }} *handler;
        int main(void) {{ handler = calloc(1, sizeof *handler); }}""")
    run("gcc", "-g", "calls.c", "-o", "calls", cwd=tmp_path)
    assert "\nstruct handler," in heapinspect("--csv", "--run", "--", tmp_path / "calls").stdout


def build_library(path):
    """It keeps one part and leaks the rest, which only inference can name."""
    path.with_suffix(".c").write_text("""#include <stdlib.h>
        #include <string.h>
        struct part { char *name; double weight; struct part *self; } *kept;
        __attribute__((constructor)) static void make(void) {
            for (int i = 0; i < 50; i++) {
                kept = malloc(sizeof *kept);
                *kept = (struct part){strdup("wheel"), 2.5, kept};
            }
        }""")
    run("gcc", "-g", "-shared", "-fPIC", path.with_suffix(".c"), "-o", path)
    return path


@pytest.mark.parametrize("name", ["libparts.so", "libdlib.so", "libpthreadpool.so", "libc-client.so"])
def test_a_library_that_is_named_like_the_systems(launch, tmp_path, name):
    target = launch(AWKWARD, {"LAUNCHER": f"env LD_PRELOAD={build_library(tmp_path / name)}"})
    assert [row["count"] for row in target.view("types", "--type", "struct part")] == [50]


def test_a_library_whose_first_page_is_unmapped(launch, tmp_path):
    target = launch("safety/headless", {"LIBRARY": str(build_library(tmp_path / "libparts.so"))})
    assert "libparts.so" in [row["module"] for row in target.view("roots", "--root", "kept")]


@contextlib.contextmanager
def debuginfod(files):
    """Serves the files, by the path of their request, on loopback."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            content = files[self.path].read_bytes() if self.path in files else b""
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port
        server.shutdown()


def client_settings(port, folder):
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "DEBUGINFOD_CACHE_PATH": str(folder / "cache"),
            "no_proxy": "127.0.0.1"}


def test_debuginfod_gives_the_binary_and_its_types(stripped, tmp_path):
    core, prefix = saved_core(stripped), f"/buildid/{build_id(stripped)}"
    files = {f"{prefix}/executable": stripped.rename(tmp_path / "moved"),
             f"{prefix}/debuginfo": keep_debug(tmp_path / "d")}
    with debuginfod(files) as port:
        assert count_nodes("--fail-on", "problems", core, env=client_settings(port, tmp_path)) == NODES


def test_a_debuginfod_that_is_down_does_not_hide_another(stripped, tmp_path):
    library = build_library(tmp_path / "libparts.so")
    files = {f"/buildid/{build_id(library)}/debuginfo": copy(library, tmp_path / "served")}
    run("strip", library)
    core = saved_core(stripped, LAUNCHER=f"env LD_PRELOAD={library}")  # the server lacks the executable's file
    with debuginfod(files) as port, socket.create_server(("127.0.0.1", 0)) as silent:
        env = {**client_settings(port, tmp_path), "DEBUGINFOD_TIMEOUT": "2"}
        env["DEBUGINFOD_URLS"] += f" http://127.0.0.1:{silent.getsockname()[1]}"
        assert "\nstruct part," in heapinspect("--csv", core, env=env).stdout


def test_a_silent_debuginfod_shows_progress_and_is_given_up(stripped, tmp_path):
    core = saved_core(stripped)
    screen, terminal = pty.openpty()
    with socket.create_server(("127.0.0.1", 0)) as silent, open(screen, "rb", buffering=0) as reader:
        env = environment(**client_settings(silent.getsockname()[1], tmp_path), DEBUGINFOD_TIMEOUT="1", TERM="xterm")
        with subprocess.Popen([BINARY, "--view", "heaps", core], env=env, stdout=subprocess.DEVNULL,
                              stderr=terminal) as tool:
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):  # the terminal has closed
                while part := reader.read(4096):
                    shown += part
    assert tool.returncode == 0
    assert b"asking debuginfod for subject" in shown and shown.count(b"do not answer") == 1


def test_a_hints_file_as_an_editor_saves_it(launch, tmp_path):
    target, hints = launch("safety/damaged", {"MODE": "dangling"}), tmp_path / "hints"
    hints.write_bytes(b"\xef\xbb\xbfversion  1\r\n\r\n # note\r\n\tsessions>struct \t session.begin=long  [] \r\n")
    saved = heapinspect("--view", "types", "--hints", hints, *target.words("save"))
    hints.write_text("sessions > struct session.begin = long []\n")
    clean = heapinspect("--view", "types", "--hints", hints, *target.words("save"))
    assert "hint" in clean.stdout and saved.stdout == clean.stdout
