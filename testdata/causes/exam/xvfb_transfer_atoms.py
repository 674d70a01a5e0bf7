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

from cause import hold, resident

CAUSE = r"\b[Aa]toms?\b|MakeAtom|atomRoot|nodeTable|_CLIP_TRANSFER"
BATCH = 50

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
    before = resident(server.pid)
    for first in range(0, 140000, BATCH):
        names = [b"_CLIP_TRANSFER_application/vnd.oasis.opendocument.spreadsheet;charset=utf-8;digest="
                 + hashlib.sha512(b"%d" % n).hexdigest().encode() for n in range(first, first + BATCH)]
        assert xlib.XInternAtoms(display, (ctypes.c_char_p * BATCH)(*names), BATCH, 0, (ctypes.c_ulong * BATCH)())
    hold(server.pid, CAUSE, resident(server.pid) - before, percent=25)
finally:
    server.terminate()
    server.wait()
