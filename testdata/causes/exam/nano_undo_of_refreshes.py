# nano (stripped) is used to watch an export of shipments: its user cuts the whole text and reads the file in again,
# over and over. The undo history has no limit and keeps the lines of every version. The current version and a
# handbook in a second buffer are healthy. The expectation is model-labelled.
# needs: nano
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import pty
import subprocess
import threading

from cause import hold, resident, wait_for, write

CAUSE = r"(?i:undo)|cutbuffer|shipment|SHP-?\d|carrier=|depot=|in transit"


def drain():
    try:
        while os.read(terminal, 65536):
            pass
    except OSError:
        pass


def refresh(version):
    """Goes to the top, cuts to the end, reads the export, and saves a copy under a name that shows it is done."""
    write("export.txt", "".join(
        f"shipment SHP-{version * 300 + n:07} carrier={('road', 'rail', 'sea')[n % 3]} depot={n * 7 % 90} in transit,"
        f" {n * 13 % 900} kg, stops " + ">".join(f"D{(n + k * version) % 90}" for k in range(2 + n % 9)) + "\n"
        for n in range(6000)))
    name = f"seen{version}.txt"
    os.write(terminal, f"\x1b\\\x1bt\x12export.txt\r\x0f\x0b{name}\ry".encode())
    wait_for(lambda: os.path.exists(name) and os.path.getsize(name) >= os.path.getsize("export.txt"))
    os.remove(name)
    return resident(editor.pid)


write("handbook.txt", "".join(f"Rule {n}: the supervisor signs form {n % 97} before the end of the shift.\n"
                              for n in range(15000)))
write("view.txt", "nothing yet\n")
terminal, device = pty.openpty()
editor = subprocess.Popen(["nano", "--ignorercfiles", "view.txt", "handbook.txt"], stdin=device, stdout=device,
                          stderr=device, start_new_session=True,
                          env={"PATH": os.environ["PATH"], "HOME": os.getcwd(), "TERM": "xterm"})
try:
    os.close(device)
    screen = b""
    while b"nothing yet" not in screen:
        screen += os.read(terminal, 65536)
    threading.Thread(target=drain, daemon=True).start()
    before = refresh(0)
    for version in range(1, 56):
        after = refresh(version)
    hold(editor.pid, CAUSE, after - before)
finally:
    editor.kill()
    editor.wait()
