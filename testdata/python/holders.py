# run: exec "${PYTHON:-/usr/bin/python3}" -B -s -W ignore "$SRC" "$TRUTH"
"""One variable for each way in which Python holds objects. Each retains what the allocators gave out for it."""
import array
import collections
import ctypes
import functools
import io
import os
import sys
import time
import weakref

from measure import claim, define, pymalloc_counter, serve

COUNT = 1000


def load():
    return bytes(400)


def loads():
    return (os.urandom(400) for _ in range(COUNT))


def many(make):
    return lambda: [make(item) for item in loads()]


class Plain:
    def __init__(self, first):
        self.first = first

    def method(self):
        pass


class Slotted:
    __slots__ = ("first", "__weakref__")

    def __init__(self, first):
        self.first = first


class Mixed(Slotted):
    pass


class Meta(type):
    pass


class Outer:
    class Inner(metaclass=Meta):
        pass


Pair = collections.namedtuple("Pair", "left right")


def with_attribute(holder, value):
    holder.extra = value
    return holder


def subclass(base, *arguments):
    derived = type(base.__name__, (base,), {})
    return many(lambda item: with_attribute(derived(*arguments), item))


def with_dict(item):
    holder = Plain(item)
    vars(holder)
    return holder


def with_many_attributes(item):
    holder = Plain(item)
    vars(holder).update(dict.fromkeys(range(40)))
    return holder


def with_utf8(_):
    text = "\N{SNOWMAN}" * 100 + os.urandom(1).hex()
    ctypes.pythonapi.PyUnicode_AsUTF8(ctypes.py_object(text))
    return text


def generate(held):
    yield


def started(generator):
    next(generator)
    return generator


async def wait(held):
    pass


def fail(held):
    raise ValueError


def failure(item):
    try:
        fail(item)
    except ValueError as error:
        return error


def memoized():
    function = functools.lru_cache(maxsize=2 * COUNT)(lambda n: os.urandom(400))
    for n in range(COUNT):
        function(n)
    return function


def sliding():
    window = collections.deque(loads(), maxlen=COUNT)
    window.extend(os.urandom(400) for _ in range(100))
    return window


def thinned():
    members = set(loads())
    for _ in range(COUNT // 10):
        members.pop()
    return members


BUILDERS = {
    "a_list": lambda: list(loads()),
    "a_tuple": lambda: tuple(loads()),
    "a_set": thinned,
    "small_sets": many(lambda item: frozenset([item])),
    "a_deque": sliding,
    "dict_keys": lambda: dict.fromkeys(loads()),
    "dict_values": lambda: dict(enumerate(loads())),
    "ordered": lambda: collections.OrderedDict(enumerate(loads())),
    "defaulted": lambda: collections.defaultdict(list, enumerate(loads())),
    "plain": many(Plain),
    "with_dicts": many(with_dict),
    "crowded": many(with_many_attributes),
    "slotted": many(Slotted),
    "mixed": many(lambda item: with_attribute(Mixed(load()), item)),
    "inner": many(lambda item: with_attribute(Outer.Inner(), item)),
    "pairs": many(lambda item: Pair(item, load())),
    "times": many(lambda item: time.struct_time((load(),) + (0,) * 8 + (item, 0))),
    "ints": subclass(int, -10 ** 30),
    "strs": subclass(str, "text" * 50),
    "tuples": subclass(tuple, (None, None, None)),
    "lists": subclass(list, (None, None, None)),
    "dicts": subclass(dict),
    "bytearrays": many(bytearray),
    "arrays": many(lambda item: array.array("B", item * 3)),
    "views": many(memoryview),
    "streams": many(io.BytesIO),
    "encoded": many(with_utf8),
    "closures": many(lambda item: lambda: item),
    "defaults": many(lambda item: lambda held=item: held),
    "methods": many(lambda item: Plain(item).method),
    "partials": many(lambda item: functools.partial(print, item)),
    "iterators": many(lambda item: iter([item])),
    "generators": many(lambda item: started(generate(item))),
    "coroutines": many(wait),
    "failures": many(failure),
    "memo": memoized,
    "weakly_held": many(Slotted),
}

for name, builder in BUILDERS.items():
    claim("retained", rf"__main__\.{name}", define(name, builder), 3)

main = sys.modules[__name__]
watchers = [weakref.ref(item) for item in main.weakly_held]
claim("count", "python", r"__main__\.Outer\.Inner", COUNT, 0)
claim("count", "python", r"__main__\.Pair", COUNT, 0)
claim("count", "python", r"__main__\.Slotted", 2 * COUNT + 1, 0)
claim("count", "python", r"__main__\.int", COUNT, 0)

record = Plain(None)
record.first = {"k\N{LATIN SMALL LETTER E WITH ACUTE}y": [None, Slotted({-7: bytes(5000)})]}
record.text, record.ratio, record.big, record.flag, record.raw = "\N{SNOWMAN} man", 0.1, -2 ** 40, True, b"a\0"
serve(record=hex(id(record)), needle=hex(id(next(iter(record.first.values()))[1].first[-7])),
      used=pymalloc_counter("bytes in allocated blocks"), system=pymalloc_counter("bytes/arena"))
