# A sensor gateway warns about each reading that has no time zone, and quotes the reading in the message. To show a
# warning only once, the warnings module files its text in the module's __warningregistry__. No two texts are the
# same, so that dictionary keeps them all. The calibration curves and the window of recent readings are healthy.
# The expectation is model-labelled.
# needs: python3
# build: cp "$SRC" "$OUT.py"
# run: exec python3 -I "$OUT.py" "$TRUTH" 2>/dev/null
import collections
import gc
import sys
import warnings

CAUSE = r"warningregistry|NaiveTimestampWarning|naive timestamp|assuming UTC"


class NaiveTimestampWarning(RuntimeWarning):
    pass


class Gateway:
    def __init__(self):
        self.curves = {f"probe-{n}": [n + step * 0.25 for step in range(48)] for n in range(3000)}
        self.recent = collections.deque(maxlen=20000)

    def accept(self, reading):
        if not reading["taken"].endswith("Z"):
            warnings.warn(f"naive timestamp, assuming UTC: {reading!r}", NaiveTimestampWarning)
        curve = self.curves[reading["probe"]]
        self.recent.append((reading["sequence"], curve[reading["samples"][0] % len(curve)]))


def reading_of(number, zone):
    return {
        "probe": f"probe-{number % 3000}",
        "sequence": number,
        "taken": f"2023-05-11T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}{zone}",
        "samples": [(number * 37 + step * 911) % 65536 for step in range(30 + number % 50)],
    }


def anonymous():
    gc.collect()
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


gateway = Gateway()
for sequence in range(20000):
    gateway.accept(reading_of(sequence, "Z"))
before = anonymous()
for sequence in range(20000, 95000):
    gateway.accept(reading_of(sequence, ""))
with open(sys.argv[1], "w") as truth:
    print("cause", CAUSE, anonymous() - before, 30, sep="\t", file=truth)
print("ready", flush=True)
sys.stdin.read()
