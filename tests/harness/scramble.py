"""Damages a runtime's objects in a saved snapshot, at random."""

import random
import struct
from pathlib import Path

from .targets import Target
from .tool import heapinspect


def stored_segments(image: bytes) -> list[tuple[int, int, int]]:
    """The offset, address and size of each stretch of memory in a 64-bit core."""
    table, count = struct.unpack_from("<Q", image, 32)[0], struct.unpack_from("<H", image, 56)[0]
    headers = [struct.unpack_from("<IIQQQQ", image, table + 56 * i) for i in range(count)]
    return [(offset, first, size) for kind, _, offset, first, _, size in headers if kind == 1]


def check_scrambled(target: Target, heap: str, folder: Path, seeds: int = 3, words: int = 3000) -> None:
    """Fails if heapinspect crashes or hangs after that many words in and around the heap's objects were changed."""
    addresses = [int(row["address"], 16) for row in target.view("objects", via="save") if row["heap"] == heap]
    image = target.core().read_bytes()
    segments = stored_segments(image)
    for seed in range(seeds):
        chance, scrambled = random.Random(seed), bytearray(image)
        # A few changes leave the lists that lead to the others whole, and many try more fields.
        for address in chance.choices(addresses, k=words if seed % 2 else words // 30):
            address += 8 * chance.randrange(-1, 12)
            wild = chance.choice([0, 1, 2 ** 63, 2 ** 64 - 1, chance.getrandbits(64), address])
            value = chance.choice([wild, chance.choice(addresses), chance.choice(addresses) + 1])
            for offset, first, size in segments:
                if first <= address <= first + size - 8:
                    struct.pack_into("<Q", scrambled, offset + address - first, value)
        (folder / "core").write_bytes(scrambled)
        heapinspect("--view", "tree", "--csv", folder / "core", target.executable)
