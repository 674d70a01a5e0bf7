"""What is delivered: an installation, a .deb, a static binary and a build from a clone, all outside the checkout."""

import gzip
import json
import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from harness import BINARY, ROOT, build, environment, heapinspect

VERSION = re.search(r"project\(heapinspect VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


def run(*command, status=0, env={}, **options):
    done = subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          env=environment(**env), **{"cwd": "/", **options})
    assert done.returncode == status, done.stdout + done.stderr
    return done


def rows(binary, name, *words):
    return json.loads(run(binary, "--json", "--view", name, *words).stdout)["rows"]


def check_binary(binary, books):
    assert run(binary, "--version").stdout == f"heapinspect {VERSION}\n"
    for via in ("live", "gcore"):
        counts = {row["type"]: row["count"] for row in rows(binary, "types", *books.words(via))}
        assert (counts["struct book"], counts["struct page"]) == (30, 300)
        assert "reader" in [row["function"] for row in rows(binary, "threads", *books.words(via))]


def check_prefix(prefix, books, tmp_path):
    binary = prefix / "bin/heapinspect"
    check_binary(binary, books)
    sites = rows(binary, "sites", "--record", "--run", "--", build("c_books").path, tmp_path / "truth")
    assert sum(row["count"] for row in sites) >= 330
    [manual] = (prefix / "share/man/man1").iterdir()
    with (gzip.open if manual.suffix == ".gz" else open)(manual, "rt") as text:
        [title] = re.findall(r"^\.TH.*", text.read(), re.M)
    assert f"heapinspect {VERSION}" in title
    example = shutil.copy(ROOT / "client/example_walker.c", tmp_path)
    run("cc", "-fsyntax-only", "-I", prefix / "include", "-include", "heapinspect.h", example)


def build_from(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, *options)
    run("cmake", "--build", folder, "--parallel", os.cpu_count())
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BINARY.parent, "--prefix", folder)
    return folder


def test_installation(prefix, books, tmp_path):
    check_prefix(prefix, books, tmp_path)


def test_deb(books, tmp_path):
    run("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    [package] = tmp_path.glob(f"heapinspect_{VERSION}_*.deb")
    assert run("dpkg-deb", "--field", package, "Version").stdout == f"{VERSION}\n"
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    check_prefix(usr, books, tmp_path)
    for path in ("zsh/vendor-completions/_heapinspect", "bash-completion/completions/heapinspect",
                 "man/man1/heapinspect.1.gz"):
        assert (usr / "share" / path).is_file()
    depends = {item.split()[0] for item in run("dpkg-deb", "--field", package, "Depends").stdout.split(",")}
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", usr / "bin/heapinspect").stdout)
    found = run("dpkg-query", "--search", *(f"*/lib/{os.uname().machine}-linux-gnu/{name}" for name in needed)).stdout
    owners = re.findall(r"^([^:\s]+):", found, re.M)
    assert "libdw1" in depends and depends == set(owners)


def complete_in_shell(shell, setup, line, folder, prefix):
    """Types the line and a Tab into a real shell, and gives the words that it shows."""
    master, terminal = pty.openpty()
    env = environment(PATH=f"{prefix}/bin:{os.environ['PATH']}", TERM="dumb", HOME=str(folder), COLUMNS="200",
                      LINES="500", INPUTRC="/dev/null")
    with subprocess.Popen(["setsid", "--ctty", *shell], stdin=terminal, stdout=terminal, stderr=terminal, env=env,
                          cwd=folder) as process, open(master, "r+b", buffering=0) as screen:
        os.close(terminal)

        def type_until(keys, mark):
            screen.write(keys.encode())
            shown = b""
            while mark not in shown:
                assert select.select([screen], [], [], 120)[0], shown
                shown += screen.read(4096)
            return shown.decode().partition(mark.decode())[0]

        try:
            type_until(f"{setup}; PS1=$((6 * 7))'>'\n", b"42>")
            return re.sub(r".\x08", "", type_until(f"{line}\t@@", b"@@")).split()
        finally:
            process.kill()


@pytest.fixture(params=["bash", "zsh"])
def complete(request, prefix, tmp_path):
    shell, setup = {
        "bash": (["bash", "--norc"], f"XDG_DATA_DIRS={prefix}/share; . /usr/share/bash-completion/bash_completion; "
                 "bind 'set show-all-if-ambiguous on'; bind 'set page-completions off'"),
        "zsh": (["zsh", "-f"], f"fpath+={prefix}/share/zsh/site-functions; autoload compinit; compinit -u; "
                "unsetopt list_ambiguous; LISTMAX=1000"),
    }[request.param]
    return lambda line: complete_in_shell(shell, setup, f"heapinspect {line}", tmp_path, prefix)


def test_completion_offers_all_that_the_program_has(complete):
    def listed(path, pattern):
        names = set(re.findall(pattern, (ROOT / path).read_text(), re.M))
        assert len(names) > 5
        return names

    assert listed("ui/option_table.c", r'^\t\{"([a-z-]+)", ') <= {word.strip("-=") for word in complete("--")}
    assert listed("inspector/views/views.def", r"^VIEW\((\w+)") <= set(complete("--view "))
    assert listed("ui/formats.def", r"^FORMAT\((\w+)") <= set(complete("--format "))


def test_completion_of_arguments(complete, tmp_path):
    (tmp_path / "unique.core").touch()
    (tmp_path / "unique-folder").mkdir()
    assert "--view=referrers" in complete("--view=ref")
    assert "unique.core" in complete("--csv unique.")
    assert "unique.core" in complete("-o unique.")
    assert any(word.startswith("unique-folder") for word in complete("--sysroot uni"))
    assert "unique.core" not in complete("--type unique.")
    assert "sha256sum" in complete("--run -- sha256s")
    assert "referrers" in complete("--run --view ref")


@pytest.mark.matrix
def test_static_binary(books, tmp_path):
    folder = build_from(ROOT, tmp_path / "build", "-DHEAPINSPECT_STATIC=ON")
    binary = shutil.copy(folder / "heapinspect", tmp_path)
    shutil.rmtree(folder)
    assert not re.search("INTERP|NEEDED", run("objdump", "-p", binary).stdout)
    check_binary(binary, books)
    run(binary, *books.words(), "--save", tmp_path / "saved.core", "--no-report")
    assert "struct page" in heapinspect("--view", "types", tmp_path / "saved.core").stdout
    assert "static heapinspect cannot load" in run(binary, "--walker", "pool.so", *books.words(), status=1).stderr
    stripped = ["--run", "--", build("c_books", FLAGS="-s").path, tmp_path / "truth"]
    done = run(binary, *stripped, env={"DEBUGINFOD_URLS": tmp_path.as_uri()})
    assert done.stderr.count("static heapinspect cannot use debuginfod") == 1
    assert "cannot find libheapinspect-recorder.so" in run(binary, "--record", *stripped, status=1).stderr


@pytest.mark.matrix
def test_build_from_a_clone(books, tmp_path):
    run("git", "clone", ROOT.as_uri(), tmp_path / "clone")
    run("cmake", "--install", build_from(tmp_path / "clone", tmp_path / "clone/build"), "--prefix", tmp_path / "prefix")
    shutil.rmtree(tmp_path / "clone")
    check_prefix(tmp_path / "prefix", books, tmp_path)


def test_an_earlier_list_of_installed_files_is_replaced_and_not_written_to(prefix, tmp_path):
    """After sudo it belongs to root."""
    with open(BINARY.parent / "install_manifest.txt") as earlier:
        before = earlier.read()
        run("cmake", "--install", BINARY.parent, "--prefix", tmp_path)
        earlier.seek(0)
        assert earlier.read() == before
    assert str(tmp_path) in (BINARY.parent / "install_manifest.txt").read_text()
