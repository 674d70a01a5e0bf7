# A long-lived `git cat-file --batch` (stripped) has served old revisions of many ledgers. It keeps the unpacked
# bases of their deltas in its delta base cache, whose default limit of 96 MiB it has not reached.
# needs: git
# run: exec python3 -B "$SRC"
import os
import subprocess

from cause import hold, resident

CAUSE = "delta.base|ledger of account"


def read(mark):
    reader.stdin.write(names[b":%d" % mark] + b"\n")
    reader.stdin.flush()
    reader.stdout.read(int(reader.stdout.readline().split()[2]) + 1)


LEDGERS, REVISIONS = 45, 12
quiet = {"PATH": os.defpath, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": "books.git"}
subprocess.run(["git", "init", "-q", "--bare"], env=quiet, check=True)
importer = subprocess.Popen(["git", "-c", "pack.compression=1", "fast-import", "--quiet", "--export-marks=marks"],
                            stdin=subprocess.PIPE, env=quiet)
for ledger in range(LEDGERS):
    text = b"ledger of account movements, branch %d\n" % ledger
    text += b"".join(b"movement %d of branch %d, %d cents\n" % (n, ledger, n * n) for n in range(1500 + ledger * 37))
    for revision in range(REVISIONS):
        text += b"correction %d\n" % revision
        importer.stdin.write(b"blob\nmark :%d\ndata %d\n%s\n" % (ledger * REVISIONS + revision + 1, len(text), text))
importer.communicate()
with open("marks", "rb") as marks:
    names = dict(line.split() for line in marks)
reader = subprocess.Popen(["git", "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=quiet)
read(1)
before = resident(reader.pid)
for ledger in range(LEDGERS):
    read((ledger + 1) * REVISIONS)
hold(reader.pid, CAUSE, resident(reader.pid) - before, percent=35)
reader.communicate()
