"""Targets of other machines, and a build for one."""

import dataclasses
import os
import subprocess

import pytest
from harness import ROOT, build, check_truth, start, tool
from harness.debian import debian_root
from harness.programs import I386
from harness.subjects import AWKWARD, DAMAGED, NODES, count_nodes, places

pytestmark = pytest.mark.matrix

CROSS_COMPILER, CROSS_LIBRARIES = "aarch64-linux-gnu-gcc", "/usr/aarch64-linux-gnu"
BUILD_PACKAGES = ("libc6-dev", "libdw-dev", "libunwind-dev", "libiberty-dev", "libncurses-dev", "libzstd-dev",
                  "liblzma-dev", "liblz4-dev", "libdeflate-dev", "libxxhash-dev", "libmd-dev", "libgomp1",
                  "libsqlite3-dev")


@pytest.mark.parametrize("via", ["live", "save", "gcore", "core"])
def test_i386(launch, via):
    target = launch("c_census", FLAGS=I386)
    check_truth(target, via=via)
    assert target.view("problems", via=via) == []


def test_i386_types(launch):
    check_truth(launch("c_declared", FLAGS=I386))


@pytest.mark.parametrize("mode", ["churn", "own-break", "blocked-break"])
def test_i386_at_work(launch, mode):
    assert count_nodes("--fail-on", "problems", *launch(AWKWARD, {"MODE": mode}, FLAGS=I386).words()) == NODES


def test_i386_damage(launch):
    target = launch(DAMAGED, {"MODE": "size-zero"}, FLAGS=I386)
    assert [int(row["address"], 16) for row in target.view("problems")] == [places(target).mark - 4]


@pytest.mark.parametrize("name, flags", [("c_census", ""), ("c_census", "-static"), ("c_declared", "")])
def test_aarch64_cores(name, flags):
    program = build(name, CC=CROSS_COMPILER, FLAGS=flags)
    emulated = dataclasses.replace(program, command=f"exec qemu-aarch64 -L {CROSS_LIBRARIES} {program.command}")
    with start(emulated) as target:
        target.executable = program.path
        # gcc 12 gives thread-locals no location on this machine, so what only they hold has no type.
        check_truth(target, "--sysroot", CROSS_LIBRARIES, via="core", recall=97)
        assert target.view("problems", "--sysroot", CROSS_LIBRARIES, via="core") == []


@pytest.fixture(scope="module")
def aarch64_build(tmp_path_factory):
    """A script that runs an AArch64 build of heapinspect."""
    root, folder = debian_root("bookworm", "arm64", BUILD_PACKAGES), tmp_path_factory.mktemp("aarch64")
    libraries = f"{root}/usr/lib/aarch64-linux-gnu"
    env = {**os.environ, "PKG_CONFIG_SYSROOT_DIR": str(root), "PKG_CONFIG_LIBDIR": f"{libraries}/pkgconfig"}
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
                    f"-DCMAKE_C_COMPILER={CROSS_COMPILER}", f"-DCMAKE_SYSROOT={root}", "-DCMAKE_BUILD_TYPE=MinSizeRel",
                    "-DHEAPINSPECT_WERROR=ON"], env=env, check=True)
    subprocess.run(["cmake", "--build", folder, "--target", "heapinspect", "--parallel", "2"], check=True)
    script = folder / "emulate"
    script.write_text(f'#!/bin/sh\nexec qemu-aarch64 -L "{root}" "{folder}/heapinspect" "$@"\n')
    script.chmod(0o755)
    return script


# The emulator has no ptrace, so this build gets only cores.
@pytest.mark.parametrize("name", ["c_census", "c_declared"])
def test_a_build_for_aarch64(launch, aarch64_build, monkeypatch, name):
    target = launch(name)
    native = target.view("tree", via="save")
    monkeypatch.setattr(tool, "BINARY", aarch64_build)
    check_truth(target, via="save")
    assert target.view("tree", via="save") == native
