"""glibc's malloc as it is tuned, linked and released."""

import shutil
from pathlib import Path

import pytest
from harness import build, check_truth, heapinspect, view
from harness.debian import debian_root
from harness.subjects import AWKWARD, DAMAGED, NODES, count_nodes, count_untyped_nodes, parse_places

TUNABLES = ["tcache_count=0:glibc.malloc.mxfast=0", "tcache_count=1000:glibc.malloc.arena_max=2",
            "mmap_threshold=4096:glibc.malloc.top_pad=0:glibc.malloc.perturb=165", "hugetlb=2"]


def check_census(target, via="live"):
    check_truth(target, via=via)
    assert target.view("problems", via=via) == []


@pytest.mark.parametrize("tunables", TUNABLES)
def test_tunables(launch, tunables):
    check_census(launch("c_census", {"GLIBC_TUNABLES": f"glibc.malloc.{tunables}"}))


def test_static_and_stripped(launch):
    check_census(launch("c_census", FLAGS="-static -s"))


@pytest.mark.parametrize("mode", ["own-break", "blocked-break"])
def test_a_main_arena_in_pieces(launch, mode):
    assert count_nodes("--fail-on", "problems", *launch(AWKWARD, {"MODE": mode}).words()) == NODES


def check_trimmable(target):
    promised = sum(row["trimmable_bytes"] or 0 for row in target.view("heaps"))
    returned = int(target.tell("trim"))
    assert returned > 4 << 20 and promised == pytest.approx(returned, rel=0.1)
    assert sum(row["trimmable_bytes"] or 0 for row in target.view("heaps")) < returned / 10


@pytest.mark.parametrize("size", [64, 500, 20000])  # fastbins, small bins, large bins
def test_trimmable_bytes_are_what_malloc_trim_returns(launch, size):
    check_trimmable(launch("safety/trim", {"SIZE": str(size)}))


def sysroot_flags(conda, version):
    root = conda(f"sysroot_linux-64={version}") / "x86_64-conda-linux-gnu/sysroot"
    return root / "lib64", f"--sysroot={root} -B{root}/usr/lib64 -L{root}/lib64"


def flags_for(conda, release):
    """The compiler's flags for a program that runs on a version from conda-forge, or on a Debian suite's."""
    if release[0].isdigit():
        libraries, flags = sysroot_flags(conda, release)
    else:
        [libraries] = {path.parent for path in debian_root(release).rglob("libc.so.6")}
        flags = sysroot_flags(conda, "2.28")[1] if release == "bullseye" else ""
    return f"{flags} -Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,{libraries}"


@pytest.fixture(params=["2.12", "2.17", "2.28", "bullseye", "2.34", "2.39", "trixie", "sid"])
def other_glibc(request, conda):
    return flags_for(conda, request.param)


@pytest.mark.matrix
def test_other_releases(launch, other_glibc):
    target = launch("c_census", FLAGS=other_glibc)
    libraries = other_glibc.rpartition(",")[2]
    assert f"{libraries}/libc" in Path(f"/proc/{target.pid}/maps").read_text(), "it runs on the host's C library"
    check_census(target)
    check_census(target, via="core")


@pytest.mark.matrix
def test_other_releases_at_work(launch, other_glibc):
    check_trimmable(launch("safety/trim", {"SIZE": "64"}, FLAGS=other_glibc))
    target = launch(AWKWARD, {"MODE": "churn"}, FLAGS=other_glibc)
    for _ in range(5):
        assert target.view("problems") == []


@pytest.mark.matrix
@pytest.mark.parametrize("mode", ["double-free", "large-double-free"])
def test_other_releases_abort(other_glibc, tmp_path, mode):
    program, core = build(DAMAGED, FLAGS=other_glibc).path, tmp_path / "core"
    done = heapinspect("--view", "heaps", "--save", core, "--run", "--", program, mode, NODES, status=4,
                       env={"LIBC_FATAL_STDERR_": "1"})
    [problem] = view("problems", core)
    assert (problem["kind"], problem["address"]) == ("double-free", hex(parse_places(done.stderr.splitlines()[0]).mark))


@pytest.mark.matrix
@pytest.mark.parametrize("version", ["2.12", "2.17", "2.28", "2.34", "2.39"])
def test_other_releases_static_and_stripped(launch, conda, tmp_path, version):
    stub = tmp_path / "stub.c"  # the compiler's unwinder wants this, which came with 2.35
    stub.write_text("__attribute__((weak)) int _dl_find_object(void *address, void *result) { return -1; }")
    check_census(launch("c_census", FLAGS=f"{sysroot_flags(conda, version)[1]} -static -s {stub}"))


@pytest.mark.matrix
def test_large_cache_bins(launch, conda):
    tunables = {"GLIBC_TUNABLES": "glibc.malloc.tcache_max=100000"}
    check_census(launch("c_census", tunables, FLAGS=flags_for(conda, "sid")))


@pytest.mark.matrix
def test_an_arena_in_bss_without_any_binary(launch, conda, tmp_path):
    shutil.copytree(sysroot_flags(conda, "2.12")[0], tmp_path / "lib", symlinks=True)
    flags = f"{sysroot_flags(conda, '2.12')[1]} -Wl,--dynamic-linker={tmp_path}/lib/ld-linux-x86-64.so.2," \
            f"--disable-new-dtags,-rpath,{tmp_path}/lib"
    target = launch(AWKWARD, FLAGS=flags)
    core = target.core("core")
    shutil.rmtree(tmp_path / "lib")
    target.executable.unlink()
    assert count_untyped_nodes("--fail-on", "leaks", core) == NODES
    core.write_bytes(core.read_bytes().replace(b"ELIFCORE", b"\0\0\0\1CORE"))  # kernels of its day list no files
    assert count_untyped_nodes("--fail-on", "leaks", core) == NODES
