"""Keeps as many records as its argument says, prints `ready`, and ends when its stdin closes."""

import sys

records = {i: {"name": f"record {i}", "tags": [i, i + 1]} for i in range(int(sys.argv[1]))}
print("ready", flush=True)
sys.stdin.read()
