# run: exec "${PYTHON:-/usr/bin/python3}" -B -s "$SRC" "$TRUTH"
"""Piles of plain values. The program's own names are only in a function, a key or a holder."""
import atexit
import sched
import sys

PILE = 4_000_000


def payloads(count):
    """Piles of one count would be taken for parts of one cause."""
    return [bytes([n % 255 + 1]) * (PILE // count) for n in range(count)]


def memoize(function):
    memo = {}
    return lambda key: memo.setdefault(key, function(key))


def collect(item, seen=[]):
    seen.append(item)


def expire(payload):
    pass


class Link:
    def __init__(self, payload, previous):
        self.payload = payload
        self.previous = previous


class Upload:
    def __init__(self, payload):
        self.payload = payload

    def close(self):
        pass


lookup = memoize(lambda key: bytes([key % 255 + 1]) * (PILE // 100))
for number in range(100):
    lookup(number)
list(map(collect, payloads(150)))
state = {"user": "alice", "history": payloads(200)}
timers = sched.scheduler()
for payload in payloads(300):
    timers.enter(3600, 0, expire, (payload,))
newest = None
for payload in payloads(400):
    newest = Link(payload, newest)
for payload in payloads(500):
    atexit.register(Upload(payload).close)

with open(sys.argv[1], "w") as truth:
    for words in (r"lookup\.__closure__\.memo keeps 100 bytes", r"collect\.__defaults__\.seen keeps 150 bytes",
                  r"state keeps .* under the key 'history'", r"timers\._queue keeps 300 .* refer to function expire",
                  r"newest\S* keeps (399|400) [^,;]*__main__\.Link;",
                  r"^atexit callbacks.* 500 __main__\.Upload" if (3, 10) <= sys.version_info < (3, 14) else "Upload"):
        print("cause", words, PILE, 10, sep="\t", file=truth)
print("ready", flush=True)
sys.stdin.read()
