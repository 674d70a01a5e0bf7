# functools.cache on the method Worksheet.column_total keeps self in its keys, so every worksheet that was ever
# summed stays alive with its cells. The postcode table is meant to stay.
# needs: python3
# build: cp "$SRC" "$OUT.py"
# run: exec python3 -I "$OUT.py" "$TRUTH"
import functools
import gc
import sys


class Worksheet:
    def __init__(self, number):
        self.title = f"upload {number}"
        self.cells = [[number + row * 0.5 + column for column in range(8)] for row in range(40)]

    @functools.cache
    def column_total(self, column):
        return sum(row[column] for row in self.cells)


def anonymous():
    gc.collect()
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def handle_upload(number):
    sheet = Worksheet(number)
    return sheet.column_total(2) - sheet.column_total(5)


postcodes = {f"P{n:06}": (f"District {n}", n * 0.001) for n in range(40000)}
before = anonymous()
for upload in range(2800):
    handle_upload(upload)
with open(sys.argv[1], "w") as truth:
    print("cause", r"column_total|\bWorksheet\b", anonymous() - before, 30, sep="\t", file=truth)
print("ready", flush=True)
sys.stdin.read()
