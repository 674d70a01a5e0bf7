# A supervisor written in bash (stripped, with exported symbols) appends a line to the array probe_results on every
# round and reads only the last one. The table of host notes beside it is fixed.
# needs: bash
# run: exec python3 -B "$SRC"
import os
import subprocess
import sys


def anonymous(process):
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def hold(process, pattern, size):
    with open(os.environ["TRUTH"], "w") as truth:
        truth.write(f"cause\t{pattern}\t{size}\t35\n")
    print("ready", process.pid, flush=True)
    sys.stdin.read()


SCRIPT = r"""
declare -A host_notes
printf -v padding '%0300d' 0
for ((i = 0; i < 14000; i++)); do host_notes[rack$i]="owner=facilities $padding"; done
echo loaded
read -r
probe() { probe_results+=("probe answered: round=$1 headers=$padding"); latest=${probe_results[-1]}; }
for ((i = 0; i < 105000; i++)); do probe "$i"; done
echo probed
read -r
exit 0
"""
with open("supervise.sh", "w") as script:
    script.write(SCRIPT)
shell = subprocess.Popen(["bash", "supervise.sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                         env={"PATH": os.defpath, "LC_ALL": "C"})
assert shell.stdout.readline() == b"loaded\n"
before = anonymous(shell)
shell.stdin.write(b"\n")
assert shell.stdout.readline() == b"probed\n"
hold(shell, "probe_results|probe answered", anonymous(shell) - before)
shell.communicate()
