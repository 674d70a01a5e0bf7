# A jq filter over an endless stream appends each message to its "recent" list and never trims it.
# The table of depots that it also carries is innocent.
# needs: jq
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"parcel scanned"


def resident(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def start(*command, **options):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
    atexit.register(process.wait)
    atexit.register(process.kill)
    return process


def ask(process, text):
    """Sends the text, waits for the mark, and returns the resident size."""
    process.stdin.write(text)
    process.stdin.flush()
    for line in process.stdout:
        if "MARK" in line:
            return resident(process.pid)
    sys.exit("the program ended early")


def save(name, text):
    with open(name, "w") as file:
        file.write(text)


def hold(process, size):
    save(os.environ["TRUTH"], f"cause\t{CAUSE}\t{size}\t30\n")
    print("ready", process.pid, flush=True)
    sys.stdin.read()


FILTER = """foreach inputs as $e ([[], {}];
  if $e.note then .[0] += [$e.note] elif $e.depot then .[1][$e.depot] = $e.city else . end;
  if $e.mark then "MARK" else empty end)"""
jq = start("jq", "-n", "--unbuffered", FILTER)
END = '{"mark":1}\n'
before = ask(jq, "".join(f'{{"depot":"depot-{n}","city":"town {n} {"w" * 3000}"}}\n' for n in range(1200)) + END)
notes = (f'{{"note":"parcel scanned {n} {"belt gate lane " * (600 + n % 500)}"}}\n' for n in range(3600))
hold(jq, ask(jq, "".join(notes) + END) - before)
