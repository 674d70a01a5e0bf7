# run: exec "${PYTHON:-/usr/bin/python3}" -B -s "$SRC" "$TRUTH"
"""A heap that C code has damaged: wild lengths, a chain that loops, and two broken pools."""
import collections
import ctypes
import gc
import sys

from measure import claim, serve

POOL_SIZE = 16384 if sys.version_info >= (3, 10) else 4096


def word(address):
    return ctypes.c_uint64.from_address(address)


def pool_of(value):
    return id(value) & -POOL_SIZE


gc.disable()
sound = [bytes(1000) for _ in range(1000)]
claim("retained", r"__main__\.sound", sum(map(sys.getsizeof, sound)) + sys.getsizeof(sound), 2)

long_list, long_deque, wide_set = [1.5] * 100, collections.deque(range(1000)), set(range(100))
word(id(long_list) + 16).value = word(id(long_deque) + 16).value = word(id(wide_set) + 32).value = 1 << 60
first_block = word(id(long_deque) + 24).value
word(first_block + 520).value = first_block

# These pools are full, so the allocator does not look at them.
filler = [bytes(470) for _ in range(500)]
looping, headless = id(filler[200]), pool_of(filler[300])
stray_link, miscounted = pool_of(filler[250]) + 8, pool_of(filler[350])
word(pool_of(filler[200]) + 8).value = word(looping).value = looping
word(headless + 40).value = 0
word(stray_link).value = 0x1234
word(miscounted).value += 5
serve(looping=hex(looping), headless=hex(headless), stray_link=hex(stray_link), miscounted=hex(miscounted))
