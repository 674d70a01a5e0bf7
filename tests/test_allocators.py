"""jemalloc, tcmalloc, mimalloc and musl's malloc, against what programs allocated and the allocators' statistics."""

import random
import re
import struct

import pytest
from harness import check_truth, heapinspect, view

LIBRARIES = {"jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4", "mimalloc": "libmimalloc.so.2"}
ALLOCATORS = [*LIBRARIES, "musl"]
STATIC_JEMALLOC = "-Wl,-u,malloc -l:libjemalloc.a -pthread -ldl -lm"
SCRAMBLES = 3
PT_LOAD, PF_W = 1, 2
NOT_ZERO = re.compile(rb"[^\0]")


@pytest.fixture
def launch_on(launch):
    def start(allocator, name, env=(), **variables):
        if allocator == "musl":
            return launch(name, env=dict(env), CC="musl-gcc", **variables)
        return launch(name, env={"LD_PRELOAD": LIBRARIES[allocator], **dict(env)}, **variables)
    return start


def check_heap(target, allocator, via="live"):
    """The truth holds, the blocks are this allocator's, and nothing is amiss."""
    check_truth(target, via=via)
    largest = max(target.view("heaps", via=via), key=lambda row: row["used_count"])
    assert largest["heap"] == allocator
    assert target.view("problems", via=via) == []


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_census(launch_on, allocator):
    check_heap(launch_on(allocator, "c_census"), allocator)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_heap_with_a_history(launch_on, allocator):
    check_heap(launch_on(allocator, "allocators/churn"), allocator, via="core")


def test_mimalloc_lists_the_same_blocks(launch_on):
    target = launch_on("mimalloc", "allocators/churn", FLAGS="-DWORKERS=0")
    assert "heap\tmimalloc\tused_bytes" in target.truth.read_text()
    check_heap(target, "mimalloc")


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_one_object_or_an_array(launch_on, allocator):
    check_truth(launch_on(allocator, "allocators/arrays"), recall=100, precision=100)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_aligned_blocks(launch_on, allocator):
    check_truth(launch_on(allocator, "allocators/aligned"), recall=100, precision=100)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_own_records_retain_nothing(launch_on, allocator):
    check_truth(launch_on(allocator, "allocators/vast"))


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_own_records_are_overhead(launch_on, allocator):
    rows = launch_on(allocator, "c_census").view("memory")
    resident = {category: sum(row["resident_bytes"] for row in rows if row["category"] == category)
                for category in ("heap-overhead", "anonymous")}
    assert resident["heap-overhead"] > 0
    assert resident["anonymous"] <= 32 << 10


@pytest.mark.matrix
@pytest.mark.parametrize("allocator, env", [
    ("jemalloc", {"MALLOC_CONF": "cache_oblivious:false,narenas:3,tcache_max:1024"}),
    ("jemalloc", {"MALLOC_CONF": "tcache:false,retain:false,dirty_decay_ms:0"}),
    ("tcmalloc", {"TCMALLOC_SKIP_SBRK": "1", "TCMALLOC_AGGRESSIVE_DECOMMIT": "1"}),
    ("mimalloc", {"MIMALLOC_RESERVE_OS_MEMORY": "256M"}),
    ("musl", {"ALIGNMENT": str(8 << 20)}),
])
def test_settings(launch_on, allocator, env):
    check_heap(launch_on(allocator, "allocators/churn", env), allocator)


@pytest.mark.parametrize("allocator, variables", [
    ("jemalloc", {"FLAGS": f"-s {STATIC_JEMALLOC}"}),
    ("musl", {"CC": "musl-gcc", "FLAGS": "-s -static"}),
])
def test_linked_in_and_stripped(launch, allocator, variables):
    check_heap(launch("c_census", **variables), allocator)


def test_jemalloc_arena_and_cache_of_the_program(launch):
    target = launch("allocators/jemalloc_extras", FLAGS="-ljemalloc")
    check_heap(target, "jemalloc")
    assert (500, 500 * 96) in [(row["used_count"], row["used_bytes"]) for row in target.view("heaps")]


@pytest.mark.parametrize("allocator, fault, kind", [
    ("tcmalloc", "use-after-free", "broken-list"),
    ("tcmalloc", "double-free", "double-free"),
    ("mimalloc", "use-after-free", "broken-list"),
    ("mimalloc", "double-free", "double-free"),
    ("musl", "overflow", "damaged-header"),
])
def test_damage_is_named_and_the_rest_is_listed(launch_on, allocator, fault, kind):
    target = launch_on(allocator, "allocators/misuse", {"FAULT": fault})
    damaged, *intact = target.truth.read_text().split()
    assert (kind, damaged) in [(row["kind"], row["address"]) for row in target.view("problems")]
    assert set(intact) <= {row["address"] for row in target.view("objects")}


def written_words(core):
    """Where the core has a word that is not zero, by writable segment."""
    table, count = struct.unpack_from("<Q", core, 32)[0], struct.unpack_from("<H", core, 56)[0]
    segments = [struct.unpack_from("<IIQQQQ", core, table + 56 * i) for i in range(count)]
    return [sorted({match.start() & ~7 for match in NOT_ZERO.finditer(core, offset, offset + size)})
            for kind, flags, offset, _, _, size in segments if kind == PT_LOAD and flags & PF_W]


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_scrambled_records_give_disjoint_blocks(launch_on, allocator, tmp_path):
    target = launch_on(allocator, "allocators/arrays")
    sound = target.core().read_bytes()
    segments = [places for places in written_words(sound) if places]
    for seed in range(SCRAMBLES):
        chance, core = random.Random(seed), bytearray(sound)
        for places in segments:
            for place in chance.sample(places, min(len(places) // 40, 200)):
                word, other = (struct.unpack_from("<Q", sound, at)[0] for at in (place, chance.choice(places)))
                flipped = word ^ 1 << chance.randrange(64)
                struct.pack_into("<Q", core, place, chance.choice([0, 2**64 - 1, other, flipped]))
        (tmp_path / "core").write_bytes(core)
        blocks = [(int(row["address"], 16), row["size"]) for row in view("objects", tmp_path / "core")]
        assert all(start + size <= following for (start, size), (following, _) in zip(blocks, blocks[1:]))


def check_refused(target, allocator):
    assert "cannot walk" in heapinspect("--view", "heaps", *target.words()).stderr
    assert allocator not in {row["heap"] for row in target.view("heaps")}
    assert sum(row["resident_bytes"] for row in target.view("memory") if row["category"] == "anonymous") > 1 << 20


def test_debugging_tcmalloc_is_named_and_not_read(launch):
    check_refused(launch("allocators/churn", env={"LD_PRELOAD": "libtcmalloc_minimal_debug.so.4"}), "tcmalloc")


@pytest.mark.matrix
def test_jemalloc_4_is_named_and_not_read(launch, conda):
    check_refused(launch("c_census", env={"LD_PRELOAD": f"{conda('jemalloc=4.5.0')}/lib/libjemalloc.so.2"}), "jemalloc")


@pytest.mark.matrix
@pytest.mark.parametrize("allocator, package, percent", [
    ("jemalloc", "jemalloc=5.0.1", "0.01"),  # we list a small table of its own for each thread
    ("jemalloc", "jemalloc=5.1.0", "1"),  # these two also count their large cached blocks wrongly
    ("jemalloc", "libjemalloc=5.2.1", "1"),
    ("jemalloc", "libjemalloc=5.3.1", "0"),
    ("tcmalloc", "gperftools=2.7", "0"),
    ("tcmalloc", "gperftools=2.9.1", "0"),
    ("tcmalloc", "gperftools=2.18.1", "0"),
])
def test_other_versions(launch, conda, allocator, package, percent):
    env = {"LD_PRELOAD": f"{conda(package)}/lib/{LIBRARIES[allocator]}", "PERCENT": percent}
    check_heap(launch("allocators/churn", env=env), allocator)


@pytest.mark.matrix
@pytest.mark.parametrize("version", ["3.1.5", "3.2.8", "3.3.2", "3.4.1"])
@pytest.mark.parametrize("name", ["allocators/churn", "allocators/aligned", "c_census"])
def test_mimalloc_3(launch, conda, version, name):
    prefix = conda(f"mimalloc={version}")  # it exports no malloc, so the program is built against it
    [header] = prefix.glob("include/**/mimalloc-override.h")
    flags = (f"-D_GNU_SOURCE= -I{header.parent} -include malloc.h -include {header} "
             f"-Wl,--no-as-needed,-rpath,{prefix}/lib {prefix}/lib/libmimalloc.so")
    check_heap(launch(name, FLAGS=flags), "mimalloc")


@pytest.mark.matrix
def test_redis(launch, conda):
    target = launch("allocators/redis", prefix=conda("redis-server=7.2"))
    check_heap(target, "jemalloc")
    assert target.view("roots")[0]["root"] == "server"
    types = target.view("types", "--root", "server")
    assert sum(row["count"] for row in types if row["type"] == "struct dictEntry") >= 100_000
    assert sum(row["count"] for row in types if row["type"] == "struct redisObject") >= 100_000
    assert sum(row["count"] for row in types) >= 3 * 100_000  # each with its key and its value
