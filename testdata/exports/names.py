"""Classes with the names given in $NAMES, as JSON, and $KINDS more with long names. A global holds one of each.

run: exec /usr/bin/python3 "$SRC"
"""

import json
import os
import sys

names = json.loads(os.environ.get("NAMES", "[]"))
names += [f"{number} " + "<&>" * 80 for number in range(int(os.environ.get("KINDS", 0)))]
classes = [type(name, (), {"__slots__": ("load",)}) for name in names]
held = {f"secret {number}": kind() for number, kind in enumerate(classes)}
for item in held.values():
    item.load = b"x" * (20_000_000 // len(held))

del item
print("ready", flush=True)
sys.stdin.read()
