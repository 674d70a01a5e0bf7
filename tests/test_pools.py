"""Pools and arenas: each is held against its own statistics, or against what its program allocated."""

import collections
import random
import re
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import check_truth, heapinspect, start, view
from harness.subjects import offset_of

APR_NODE = 8192


@pytest.fixture(scope="module")
def talloc():
    with start("pools/talloc") as target:
        yield target


@pytest.fixture(scope="module")
def apr():
    with start("pools/apr") as target:
        yield target


@pytest.fixture(scope="module")
def obstack():
    with start("pools/obstack") as target:
        yield target


def by_type(target, *words):
    return {row["type"]: row for row in target.view("types", *words)}


def pool_rows(target, heap, **options):
    return [row for row in target.view("heaps", **options) if row["heap"] == heap]


def check_memory_adds_up(target):
    """The categories are the same bytes as the kernel's, and no two objects overlap."""
    resident = int(re.search(r"Rss:\s*(\d+)", Path(f"/proc/{target.pid}/smaps_rollup").read_text())[1]) * 1024
    assert sum(row["resident_bytes"] for row in target.view("memory")) == pytest.approx(resident, rel=0.01)
    assert not target.view("problems")


@pytest.mark.parametrize("via", ["live", "save"])
def test_talloc_blocks_have_the_types_of_their_names(talloc, via):
    check_truth(talloc, via=via, recall=100, precision=100)


def test_talloc_trees_match_talloc_total_size(talloc):
    rows = {row["arena"].split()[-1]: row for row in pool_rows(talloc, "talloc")}
    for address, size, blocks in map(str.split, (talloc.folder / "sizes").read_text().splitlines()):
        assert rows[address]["used_bytes"] == pytest.approx(int(size), rel=0.01)
        assert rows[address]["used_count"] == int(blocks)
    check_memory_adds_up(talloc)


def test_a_talloc_parent_owns_its_children(talloc):
    types = by_type(talloc)
    assert types["struct connection"]["retained_bytes"] > types["struct reply"]["retained_bytes"] > 4000 * 3 * 96
    assert types['talloc "workspace"']["retained_bytes"] == pytest.approx(400000, rel=0.01)
    assert "latest" not in [row["root"] for row in talloc.view("roots") if row["retained_bytes"]]


def test_talloc_needs_no_debug_information(launch):
    types = by_type(launch("pools/talloc", FLAGS="-s"))
    assert (types["struct reply"]["count"], types["struct connection"]["count"]) == (4000, 8)


def test_apr_pools_have_their_tags_and_their_tree(apr):
    check_truth(apr)
    check_memory_adds_up(apr)
    types = by_type(apr)
    assert types['APR pool "request"']["retained_bytes"] == 300 * APR_NODE
    assert types['APR pool "server"']["retained_bytes"] == 301 * APR_NODE
    [free] = [row for row in pool_rows(apr, "apr") if row["arena"] == "free nodes"]
    assert free["free_bytes"] == 300 * APR_NODE
    assert all(row["state"] == "reachable" for row in apr.view("objects") if row["heap"] == "apr")


def test_obstacks_match_obstack_memory_used(obstack):
    check_truth(obstack)
    check_memory_adds_up(obstack)


@pytest.mark.parametrize("layout", ["chain", "table", "records", "one", "mapping"])
def test_the_values_in_a_home_made_arena_are_typed(launch, layout):
    target = launch("pools/bump", {"LAYOUT": layout})
    check_truth(target, recall=95)
    check_memory_adds_up(target)
    assert by_type(target)["arena"]["count"] == 1


@pytest.mark.parametrize("layout", ["one", "mapping"])
def test_an_arena_without_a_holder_is_no_leak_while_it_is_used(launch, layout):
    target = launch("pools/bump", {"LAYOUT": layout, "FORGET": "1"})
    assert by_type(target)["arena"]["count"] == 1
    assert target.view("leaks") == []


@pytest.mark.parametrize("layout", ["chain", "table", "records"])
def test_an_arena_owns_its_chunks_in_a_stripped_program(launch, layout):
    target = launch("pools/bump", {"LAYOUT": layout}, FLAGS="-g0")
    roots = collections.Counter({row["root"]: row["retained_bytes"] for row in target.view("roots")})
    assert roots["arena"] > 0.9 * roots.total()


def test_the_finding_for_an_arena_that_is_never_reset(launch):
    first = launch("pools/scratch").view("findings")[0]
    assert first["bytes"] == pytest.approx(4 << 20, rel=0.02)
    assert "in 1 arena at workspace.scratch" in first["explanation"]
    assert re.search(r"of which (under )?1% is still referred", first["explanation"])


@pytest.mark.parametrize("flags", ["", "-s"])
def test_other_chains_and_tables_are_no_arenas(launch, flags):
    target = launch("pools/lookalikes", FLAGS=flags)
    check_truth(target)
    assert "arena" not in by_type(target)


@pytest.mark.parametrize("name, flags", [
    ("std::pmr::monotonic_buffer_resource", ""),
    pytest.param("google::protobuf::Arena", "-DPROTOBUF -lprotobuf", marks=pytest.mark.matrix),
    pytest.param("llvm::BumpPtrAllocator", "-DLLVM -I/usr/lib/llvm-14/include -lLLVM-14", marks=pytest.mark.matrix),
])
def test_the_arenas_of_libraries(launch, name, flags):
    target = launch("pools/libraries", FLAGS=flags)
    check_truth(target)
    assert by_type(target)[f'arena "{name}"']["count"] == 1


@pytest.mark.parametrize("program, damage, kind", [
    ("talloc", "cycle", "broken-list"),
    ("talloc", "wild", "broken-list"),
    ("talloc", "size", "damaged-header"),
    ("apr", "cycle", "broken-list"),
    ("apr", "wild", "broken-list"),
    ("obstack", "cycle", "broken-list"),
    ("obstack", "wild", "broken-list"),
])
def test_damage_is_a_problem_and_is_reported_once(launch, program, damage, kind):
    target = launch(f"pools/{program}", {"DAMAGE": damage})
    problems = [(row["kind"], row["address"]) for row in target.view("problems")]
    assert kind in dict(problems) and len(set(problems)) == len(problems) <= 2
    assert pool_rows(target, program)


def scramble(target, heap, folder, rounds):
    """Each round overwrites words before and in some of the heap's objects. heapinspect must still answer."""
    image = target.core().read_bytes()
    rows = [row for row in target.view("objects", via="save") if row["heap"] == heap]
    addresses = [int(row["address"], 16) & ~7 for row in rows]
    pools = [address for address, row in zip(addresses, rows) if not re.search(r"^\?|\[\]$", row["type"])]
    chance = random.Random(heap)
    for _ in range(rounds):
        copy = bytearray(image)
        for _ in range(40):
            address = chance.choice(chance.choice([addresses, pools])) + 8 * chance.randrange(-12, 24)
            value = chance.choice([0, 1, 2**64 - 8, 2**40, address, *chance.sample(addresses, 2), pools[0] - 96])
            struct.pack_into("<Q", copy, offset_of(image, address), value)
        (folder / "core").write_bytes(copy)
        assert view("types", folder / "core", target.executable)


@pytest.mark.parametrize("heap", ["talloc", "apr", "obstack"])
def test_scrambled_pools_are_survived(request, tmp_path, heap):
    scramble(request.getfixturevalue(heap), heap, tmp_path, rounds=2)


@pytest.fixture(scope="module", params=["15", "18"])
def postgres(request):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        programs = Path("/usr/lib/postgresql/15/bin")
        if request.param != "15":  # not in the cache, which may be closed to the user that it runs as
            subprocess.run(["micromamba", "create", "-qy", "-p", home / "conda", "--override-channels",
                            "-c", "conda-forge", f"postgresql={request.param}"], check=True)
            programs = home / "conda" / "bin"
        with start("pools/postgres", {"POSTGRES_BIN": str(programs), "POSTGRES_HOME": folder}) as target:
            yield target, home


def stem(name):
    """A name that lies in the heap is cut as all its text is."""
    return re.split(r"[:=\d*]", name)[0][:24]


@pytest.mark.matrix
def test_memory_contexts_match_the_servers_own_figures(postgres):
    target, home = postgres
    check_truth(target)
    check_memory_adds_up(target)
    ours, theirs = collections.defaultdict(list), collections.defaultdict(list)
    for row in pool_rows(target, "postgres"):
        ours[stem(row["arena"].rpartition(" at ")[0])].append((row["system_bytes"], row["free_bytes"]))
    for name, total, free in (line.split("\t") for line in (home / "contexts").read_text().splitlines()):
        theirs[stem(name)].append((int(total), int(free)))
    # The query that asked had contexts of its own, and the next one used some others.
    passing = {"MessageContext", "PortalContext", "ExecutorState", "ExprContext", "COPY", "COPY TO", "printtup",
               "Table function arguments", stem("pg_get_backend_memory_contexts")}
    if "tuplestore tuples" in theirs:  # the smaller has that query's own rows
        theirs["tuplestore tuples"] = [max(theirs["tuplestore tuples"])]
    assert len(theirs.keys() - passing) > 25 and any("tuples" in name for name in theirs)
    for name in theirs.keys() - passing:
        for column in (0, 1) if name.startswith("CachedPlan") or "tuples" in name else (0,):
            assert sorted(row[column] for row in ours[name]) == \
                pytest.approx(sorted(row[column] for row in theirs[name]), rel=0.01), name
    types = by_type(target)
    cached = sum(total for name in ("CachedPlanSource", "CachedPlanQuery") for total, _ in theirs[name])
    assert types['memory context "CachedPlanSource"']["retained_bytes"] == pytest.approx(cached, rel=0.01)


@pytest.mark.matrix
def test_a_memory_context_shows_its_statement(postgres):
    target, _ = postgres
    [context] = target.view("objects", "--type", '^memory context "CachedPlanSource"', "--top", 1)
    fields = {row["field"]: row["value"] for row in target.view("fields", "--address", context["address"])}
    assert fields["ident"].startswith('"prepare stmt_') and "CacheMemoryContext" in fields["parent"]


@pytest.mark.matrix
def test_scrambled_memory_contexts_are_survived(postgres, tmp_path):
    scramble(postgres[0], "postgres", tmp_path, rounds=2)


@pytest.mark.matrix
def test_nginx_pools_own_their_large_blocks(launch, conda, tmp_path):
    target = launch("pools/nginx", prefix=conda("nginx"))
    check_truth(target)
    check_memory_adds_up(target)
    sizes = [row["system_bytes"] for row in pool_rows(target, "nginx") if row["arena"].startswith("reading client")]
    assert sum(sizes) == pytest.approx(int((target.folder / "growth").read_text()), rel=0.03)
    assert by_type(target)['nginx pool "reading client request headers"']["retained_bytes"] > 0.99 * sum(sizes)
    scramble(target, "nginx", tmp_path, rounds=5)


@pytest.mark.matrix
def test_apache_shows_its_pools(launch):
    target = launch("pools/apache")
    names = {row["arena"].rpartition(" at ")[0] for row in pool_rows(target, "apr")}
    assert names >= {"process", "pconf", "plog", "pchild", "transaction"}
    assert 'APR pool "pconf"' in heapinspect("--view", "tree", "--depth", 6, *target.words()).stdout
    check_memory_adds_up(target)
