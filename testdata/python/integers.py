# run: exec "${PYTHON:-/usr/bin/python3}" -B -s "$SRC" "$TRUTH"
"""Ints whose length and digit, at the start of a page, look like the header of a chunk that malloc has mapped."""
from measure import claim, define, serve

claim("retained", r"__main__\.sizes", define("sizes", lambda: [int("0x1b002", 16) for _ in range(50_000)]), 1)
serve()
