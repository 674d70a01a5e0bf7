# run: exec "${PYTHON:-/usr/bin/python3}" -B -s "$SRC" "$TRUTH"
"""Class instances, __slots__ instances and dicts under module-level roots.

The heap also holds freed blocks that still look like instances, and uncollected cycles.
"""
import gc
import sys

from measure import IS_FREE_THREADED, allocated, block_size, claim, define, serve


class Entry:
    def __init__(self, key, size):
        self.key = key
        self.body = bytes(size)


class Point:
    __slots__ = ("x", "y")

    def __init__(self, n):
        self.x = n + 0.5
        self.y = n + 0.25


class Ring:
    def __init__(self):
        self.me = self
        self.padding = bytes(400)


def build_cache():
    entries = {key: Entry(key, 200) for key in map("key-{:06}".format, range(25_000))}
    for n in range(0, 25_000, 5):
        del entries[f"key-{n:06}"]
    return entries


def build():
    main = sys.modules[__name__]
    sizes = {
        "cache": define("cache", build_cache),
        "points": define("points", lambda: [Point(n) for n in range(20_000)]),
        "rows": define("rows", lambda: [{"id": 1000 + n, "name": f"row {n}"} for n in range(10_000)]),
        "blobs": define("blobs", lambda: [bytes([n]) * 40_000 for n in range(100)]),
    }
    # Two roots over the same strings: each retains its own spine and none of the strings.
    define("by_rank", lambda: [f"{n:0100}" for n in range(30_000)])
    define("by_age", lambda: tuple(main.by_rank))
    sizes.update((name, block_size(sys.getsizeof(getattr(main, name)))) for name in ("by_age", "by_rank"))
    for name, size in sizes.items():
        claim("retained", rf"__main__\.{name}", size, 2)
    claim("count", "python", r"__main__\.Entry", len(main.cache), 0)
    claim("count", "python", r"__main__\.Point", len(main.points), 0)
    for value in main.blobs[0], main.blobs[99], main.by_rank[7], main.cache["key-000001"].body, main.points[5].x:
        claim("object", hex(id(value)), sys.getsizeof(value), type(value).__name__)
    # The interpreter's own tables in malloc count on one side only.
    if not IS_FREE_THREADED:
        claim("live", "python", allocated(), 8)
    gc.disable()
    for _ in range(5_000):
        Ring()
    claim("count", "python", r"__main__\.Ring", 5_000, 0)
    spare = [Entry(n, 1) for n in range(10_000)]
    del spare


build()
serve()
