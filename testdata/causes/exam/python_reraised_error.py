# A circuit breaker raises the same stored exception for every call. Each raise lengthens its traceback, whose frames
# keep their local variables, among them the scanned page. The glossary is the decoy.
# needs: python3
# build: cp "$SRC" "$OUT.py"
# run: exec python3 -I "$OUT.py" "$TRUTH"
import sys
import tracemalloc

CAUSE = r"last_failure|(?i:traceback)|tb_next|BackendDown|scanned_page|\brecognise\b"


class BackendDown(Exception):
    pass


class Breaker:
    def __init__(self):
        self.last_failure = None

    def call(self, action, argument):
        if self.last_failure is not None:
            raise self.last_failure
        try:
            return action(argument)
        except BackendDown as error:
            self.last_failure = error
            raise


def submit(image):
    raise BackendDown(f"no worker took {len(image)} bytes")


def recognise(number):
    scanned_page = bytearray([number % 200 + 1]) * (5000 + number % 4000)
    try:
        return breakers["ocr"].call(submit, scanned_page)
    except BackendDown:
        return None


def main():
    tracemalloc.start()
    for number in range(8000):
        recognise(number)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    with open(sys.argv[1], "w") as truth:
        print("cause", CAUSE, held, 25, sep="\t", file=truth)
    print("ready", flush=True)
    sys.stdin.read()


glossary = {f"term{n}": f"the meaning of term {n}" for n in range(45000)}
breakers = {name: Breaker() for name in ("billing", "ocr", "search")}
main()
