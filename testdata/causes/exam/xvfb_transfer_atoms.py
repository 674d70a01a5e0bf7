# A client interns a new atom for each clipboard transfer, and the X server (Xvfb, stripped, with exported symbols)
# can never free an atom. The screen's frame buffer is the decoy.
# needs: xvfb libx11-6
# run: exec python3 -B "$SRC"
"""The size is the growth of the server's anonymous memory while the atoms are made."""
import ctypes
import hashlib
import os
import subprocess
import sys

CAUSE = r"\b[Aa]toms?\b|MakeAtom|atomRoot|nodeTable|_CLIP_TRANSFER"
BATCH = 50


def anonymous_bytes(pid):
    with open(f"/proc/{pid}/status") as status:
        return 1024 * int(status.read().split("RssAnon:")[1].split()[0])


def report(pid, size):
    with open(os.environ["TRUTH"], "w") as truth:
        print("cause", CAUSE, size, 25, sep="\t", file=truth)
    print("ready", pid, flush=True)
    sys.stdin.read()


xlib = ctypes.CDLL("libX11.so.6")
xlib.XOpenDisplay.restype = ctypes.c_void_p
number, announce = os.pipe()
# The server picks an unused display, and listens on its abstract socket alone.
server = subprocess.Popen(["Xvfb", "-displayfd", str(announce), "-nolisten", "tcp", "-nolisten", "unix", "-noreset",
                           "-extension", "GLX", "-screen", "0", "1280x1024x24"],
                          pass_fds=[announce], stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    os.close(announce)
    with open(number) as announced:
        display = ctypes.c_void_p(xlib.XOpenDisplay(b":%d" % int(announced.readline())))
    assert display
    before = anonymous_bytes(server.pid)
    for first in range(0, 140000, BATCH):
        names = [b"_CLIP_TRANSFER_application/vnd.oasis.opendocument.spreadsheet;charset=utf-8;digest="
                 + hashlib.sha512(b"%d" % n).hexdigest().encode() for n in range(first, first + BATCH)]
        assert xlib.XInternAtoms(display, (ctypes.c_char_p * BATCH)(*names), BATCH, 0, (ctypes.c_ulong * BATCH)())
    report(server.pid, anonymous_bytes(server.pid) - before)
finally:
    server.terminate()
    server.wait()
