# run: exec "${PYTHON:-/usr/bin/python3}" -B -s "$SRC" "$TRUTH"
"""Dicts below a dict's values, and ints that an extension's objects hold by a marked pointer, as mypyc's do."""
import ctypes

from measure import claim, serve


class Entry:
    __slots__ = ("headers",)

    def __init__(self):
        self.headers = {"body": bytes(500)}


def marked(number):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(number))
    claim("object", hex(id(number)), 32, "int")
    return ctypes.c_uint64(id(number) | 1)


cache = {key: Entry() for key in range(5_000)}
numbers = [marked(2 ** 63 + n) for n in range(100)]
serve()
