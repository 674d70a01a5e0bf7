# run: exec "${PYTHON:-/usr/bin/python3}" -B -s "$SRC" "$TRUTH"
"""A thread that allocates, frees and collects without pause, beside a variable that does not change."""
import threading

from measure import claim, define, serve


def churn():
    while True:
        rows = {str(n): [n, (item for item in range(n))] for n in range(2000)}
        rows["self"] = rows


claim("retained", r"__main__\.steady", define("steady", lambda: {n + 0.5: bytes(300) for n in range(5000)}), 1)
threading.Thread(target=churn, daemon=True).start()
serve()
