# run: exec "${PYTHON:-/usr/bin/python3}" -B -s "$SRC" "$TRUTH"
"""Threads whose frames hold memory, and objects that only C code holds, or has lost."""
import ctypes
import struct
import sys
import threading

from measure import block_size, claim, define, libc, serve

MEGABYTE = 1 << 20
arrived, never = threading.Semaphore(0), threading.Event()


class Held:
    pass


class Lost:
    pass


def bytes_size(length):
    return block_size(sys.getsizeof(b"") + length)


def pause():
    arrived.release()
    never.wait()


def worker():
    batch = [bytes(MEGABYTE) for _ in range(3)]
    pause()
    return batch


def looper():
    for _ in [None, bytes(2 * MEGABYTE)]:
        pause()


def producer():
    captured = bytes(4 * MEGABYTE)
    pause()
    yield lambda: captured


def start(function):
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    arrived.acquire()
    return thread.native_id


def pointer_in_c(value):
    """A block of malloc's that holds the value's address, but no reference."""
    pointer = ctypes.cast(libc.malloc(8), ctypes.POINTER(ctypes.c_void_p))
    pointer[0] = id(value)
    return pointer


def with_extra_reference(value, size):
    value.load = bytes(size)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    return value


def lose():
    for value in [with_extra_reference(Lost(), 10) for _ in range(5000)]:
        value.methods = [value.__eq__]  # a cycle, which the collector cannot free
        claim("leaked", hex(id(value.load)), 10, "bytes")
        claim("leaked", hex(id(value)), 16, r"__main__\.Lost")


worker_id = start(worker)
start(looper)
start(lambda: next(producer()))
claim("retained", r"worker\(\): batch", 3 * bytes_size(MEGABYTE), 1)
claim("retained", r"looper\(\): <temporary>", bytes_size(2 * MEGABYTE), 1)
claim("retained", r"producer\(\): captured", bytes_size(4 * MEGABYTE), 1)

# Stale words in the interpreter may share a few of these.
through_c = [pointer_in_c(with_extra_reference(Held(), 10_000)) for _ in range(1000)]
claim("retained", r"__main__\.through_c", 1000 * 10_300, 5)

alone = bytes(5 * MEGABYTE)
stale = pointer_in_c(alone)
claim("retained", r"__main__\.alone", bytes_size(5 * MEGABYTE), 1)

claim("retained", r"__main__\.interned", define("interned", lambda: [sys.intern(f"{n:04000}") for n in range(1000)]), 6)

# Text that has overwritten only the beginning of an old instance.
reused = ctypes.create_string_buffer(b"t" * 32 + struct.pack("QQ", 1, id(Held)))
claim("count", "python", r"__main__\.Held", 1000, 0)

lose()
serve(worker=worker_id)
