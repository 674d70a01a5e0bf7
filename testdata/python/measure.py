"""What the Python programs share: the allocators' own counters, and the truth file."""
import ctypes
import gc
import os
import re
import sys
import tracemalloc

IS_FREE_THREADED = "t" in sys.abiflags
libc = ctypes.CDLL(None)
claims = []


class Mallinfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in
                "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost".split()]


libc.mallinfo2.restype = Mallinfo
libc.malloc.restype = ctypes.c_void_p


def pymalloc_counter(label):
    """A figure from sys._debugmallocstats(); 0 if pymalloc is not in use."""
    (reader, writer), stderr = os.pipe(), os.dup(2)
    os.dup2(writer, 2)
    sys._debugmallocstats()
    os.dup2(stderr, 2)
    found = re.search(label + r" *= *([\d,]+)", os.read(reader, 65536).decode())
    for fd in reader, writer, stderr:
        os.close(fd)
    return int(found[1].replace(",", "")) if found else 0


def allocated():
    """Bytes in use in pymalloc's pools and in malloc."""
    pooled = pymalloc_counter("bytes in allocated blocks")
    info = libc.mallinfo2()
    return pooled + info.uordblks + info.hblkhd


def block_size(request):
    """mimalloc has steps of 16 bytes, then four sizes to each doubling, then slices. Others waste little."""
    if not IS_FREE_THREADED:
        return request
    step = max(16, 1 << max(0, (request - 1).bit_length() - 3))
    step = 1 << 19 if request > 1 << 19 else 1 << 16 if request > 1 << 17 else step
    return -(-request // step) * step


def define(name, build):
    """Binds a variable of the main module and returns the bytes that its value took."""
    gc.collect()
    if IS_FREE_THREADED:  # whose allocator keeps no count
        tracemalloc.start()
    before = allocated()
    setattr(sys.modules["__main__"], name, build())
    gc.collect()
    if not IS_FREE_THREADED:
        return allocated() - before
    size = sum(block_size(trace.size) for trace in tracemalloc.take_snapshot().traces)
    tracemalloc.stop()
    return size


def claim(*fields):
    claims.append("\t".join(map(str, fields)) + "\n")


def serve(**answers):
    """Writes the truth, then answers each line that names one of the answers."""
    with open(sys.argv[1], "w") as truth:
        truth.writelines(claims)
    print("ready", flush=True)
    for line in sys.stdin:
        print(answers[line.strip()], flush=True)
