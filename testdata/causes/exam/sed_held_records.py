# A sed script (stripped) gathers the lines of a record in its hold space until a blank line, but the log has CRLF
# endings, so no line is ever blank. Its long list of rewriting rules is the innocent rest.
# needs: sed
# run: exec python3 -B "$SRC"
import os
import subprocess

from cause import hold, resident

CAUSE = "Shipment-Record|boxed glassware|hold (space|buffer)"


def feed(records):
    for n in records:
        editor.stdin.write(b"Shipment-Record: %d\r\nContents: %s\r\n\r\n" % (n, b"boxed glassware, " * 50))
    editor.stdin.write(b"PING\n")
    editor.stdin.flush()
    assert editor.stderr.readline() == b"PING\n"
    return resident(editor.pid)


with open("records.sed", "w") as script:
    script.write("/^PING$/ { w /dev/stderr\nd }\n/^$/! { H; d }\nx\n")
    for depot in range(500):
        script.write(f"s/Depot: *{depot} \\([a-z]*\\)/Depot: \\1 (number {depot})/\n")
    script.write("p\n")
os.mkfifo("log")
editor = subprocess.Popen(["sed", "-n", "-f", "records.sed", "log"], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          env={"PATH": os.defpath, "LC_ALL": "C"})
editor.stdin = open("log", "wb")
before = feed(range(1))
size = feed(range(1, 61000)) - before
hold(editor.pid, CAUSE, size, percent=35)
editor.communicate()
