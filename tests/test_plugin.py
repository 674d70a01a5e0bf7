"""--walker: plug-ins that are built against the public header alone."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT, TESTDATA, check_truth, heapinspect, start

EXAMPLE = ROOT / "client" / "example_walker.c"
HEADER = ROOT / "client" / "heapinspect_walker.h"


def build_plugin(folder, source, header=HEADER.read_text(), compiler=("gcc", "-std=c99")):
    (folder / HEADER.name).write_text(header)
    copy = shutil.copy(source, folder / "walker.c")
    subprocess.run([*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC", "-fvisibility=hidden",
                    "-Wl,--no-undefined", "-I", folder, "-o", folder / "walker.so", copy], check=True)
    return folder / "walker.so"


@pytest.fixture(scope="module")
def pool():
    with start("plugin/pool") as target:
        yield target


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return build_plugin(tmp_path_factory.mktemp("example"), EXAMPLE)


def test_the_example_is_short():
    assert len(EXAMPLE.read_text().splitlines()) < 100


@pytest.mark.parametrize("via", ["live", "save"])
def test_pool_blocks_join_the_graph(pool, example, via):
    check_truth(pool, "--walker", example, via=via, recall=100, precision=100)


def test_slabs_count_once(pool, example):
    def malloc_blocks(*words):
        return sum(row["heap"] == "glibc" for row in pool.view("objects", *words))

    [headers] = pool.view("types", "--walker", example, "--type", "slab header")
    assert malloc_blocks() - malloc_blocks("--walker", example) == headers["count"] == 21


def test_cxx_plugin_by_bare_name(pool, tmp_path):
    build_plugin(tmp_path, EXAMPLE, compiler=("g++", "-x", "c++"))
    [row] = pool.view("types", "--walker", "walker.so", "--type", "struct ticket", cwd=tmp_path)
    assert (row["heap"], row["count"]) == ("pool", 200)


def test_mistakes_of_a_plugin_are_problems(pool, tmp_path):
    words = ["--walker", build_plugin(tmp_path, TESTDATA / "plugin" / "careless_walker.c")]
    [problem] = pool.view("problems", *words)
    assert problem["detail"].startswith("careless: 4 ranges left out")
    assert [row["type"] for row in pool.view("objects", *words) if row["heap"] == "careless"] == ["right"]
    assert [row["arena"] for row in pool.view("heaps", *words) if row["heap"] == "careless"] == ["newest"]
    assert "orders" not in [row["root"] for row in pool.view("roots", *words)]
    assert "careless: order 32, slot 48, unknown -1 and -1" in heapinspect(*words, *pool.words()).stderr


def test_the_example_ends_a_cycle(launch, example):
    target = launch("plugin/pool", env={"CYCLE": "1"})
    problems = {row["kind"]: row["detail"] for row in target.view("problems", "--walker", example)}
    assert problems == {"damaged-record": "pool: the list of slabs is damaged"}


def test_the_walkers_in_the_docs_compile():
    plugin, built_in = re.findall(r"```c\n(.*?)```", (ROOT / "docs/walkers.md").read_text(), re.S)
    for source, folders in (plugin, ["client"]), (built_in, [".", "inspector"]):
        subprocess.run(["gcc", "-fsyntax-only", "-D_GNU_SOURCE", "-Wall", "-Werror", "-x", "c", "-",
                        *(f"-I{ROOT / folder}" for folder in folders)], input=source, text=True, check=True)


def test_pools_with_names_parents_and_owners(launch, tmp_path):
    target = launch("plugin/regions")
    words = ["--walker", build_plugin(tmp_path, TESTDATA / "plugin" / "regions_walker.c")]
    check_truth(target, *words)
    assert not target.view("problems", *words)
    jobs = [row for row in target.view("heaps", *words) if row["arena"].startswith("job at 0x")]
    assert [row["system_bytes"] for row in jobs] == [(64 << 10) + 48] * 10
    retained = {row["type"]: row["retained_bytes"] for row in target.view("types", *words)}
    assert retained['region "job"'] == 10 * ((64 << 10) + 48 + 5000)
    assert retained['region "everything"'] == retained['region "job"'] + 48


def test_a_plugin_of_version_1_loads(pool, tmp_path):
    header = re.sub(r"\n\t/\* The rest is new in version 2.*?\n};", "};", HEADER.read_text(), flags=re.S)
    header = re.sub(r"(#define HEAPINSPECT_WALKER_VERSION) \d+", r"\1 1", header)
    assert "begin_pool" not in header
    check_truth(pool, "--walker", build_plugin(tmp_path, EXAMPLE, header), recall=100, precision=100)


@pytest.mark.parametrize("name", ["apr", "arena"])
def test_a_plugin_may_have_the_name_of_a_built_in_heap(pool, tmp_path, name):
    (tmp_path / "renamed.c").write_text(EXAMPLE.read_text().replace('WALKER("pool"', f'WALKER("{name}"'))
    [row] = pool.view("types", "--walker", build_plugin(tmp_path, tmp_path / "renamed.c"), "--type", "struct ticket")
    assert (row["heap"], row["count"]) == (name, 200)


def test_a_heap_that_is_absent_gets_a_warning(launch, example):
    target = launch("c_declared")
    assert "walker pool did not find its heap" in heapinspect("--walker", example, *target.words()).stderr


@pytest.mark.parametrize("version", [0, 99])
def test_another_version_is_refused(pool, tmp_path, version):
    header = re.sub(r"(#define HEAPINSPECT_WALKER_VERSION) \d+", rf"\1 {version}", HEADER.read_text())
    done = heapinspect("--walker", build_plugin(tmp_path, EXAMPLE, header), *pool.words(), status=1)
    assert f"built for version {version} of the walker interface" in done.stderr
    assert not done.stdout


def test_what_is_no_plugin_is_refused(pool, example, tmp_path):
    (tmp_path / "empty.c").write_text("int nothing;\n")
    for words, complaint in [([tmp_path / "absent.so"], "cannot load the walker"),
                             ([EXAMPLE], "cannot load the walker"),
                             ([build_plugin(tmp_path, tmp_path / "empty.c")], "defines no walker"),
                             ([example, "--walker", example], "already a heap called pool")]:
        assert complaint in heapinspect("--walker", *words, *pool.words(), status=1).stderr
