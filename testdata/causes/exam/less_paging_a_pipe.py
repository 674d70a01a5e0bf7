# An operator pipes a gateway's log into less (stripped), jumps to the end and leaves it open. A pipe cannot be read
# again, so without -B less keeps all of it in a chain of 8 KB buffers. The search history is healthy.
# The expectation is model-labelled.
# needs: less
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import fcntl
import os
import subprocess
import termios
import threading

from cause import hold, resident, wait_for, write

CAUSE = r"paygate|settled transfer|bufnode|(?i:pipe buffers|buffers of (the|a) pipe)"


def watch():
    try:
        while text := os.read(terminal, 65536):
            screen.extend(text)
    except OSError:
        pass


def log(first, last):
    pager.stdin.write(b"".join(
        b"12:%02d:%02d paygate[812]: settled transfer %d of %d cents for merchant %d in %d ms\n"
        % (n // 60 % 60, n % 60, n, n * 37 % 90000, n % 811, n % 230) for n in range(first, last)))
    pager.stdin.flush()


write("history", ".less-history-file:\n.search\n" + "".join(f'"timeout on shard {n}\n' for n in range(5000)))
terminal, device = os.openpty()
screen = bytearray()
pager = subprocess.Popen(
    ["less", "-n"], stdin=subprocess.PIPE, stdout=device, stderr=device, start_new_session=True,
    preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
    env={"PATH": os.environ["PATH"], "TERM": "xterm", "LESSHISTFILE": "history", "LESSHISTSIZE": "10000"})
try:
    threading.Thread(target=watch, daemon=True).start()
    log(0, 100)
    wait_for(lambda: b"transfer 20 " in screen)
    before = resident(pager.pid)
    os.write(terminal, b"G")
    for first in range(100, 700100, 10000):
        log(first, first + 10000)
    pager.stdin.close()
    wait_for(lambda: b"(END)" in screen)
    hold(pager.pid, CAUSE, resident(pager.pid) - before, percent=20)
finally:
    pager.kill()
    pager.wait()
