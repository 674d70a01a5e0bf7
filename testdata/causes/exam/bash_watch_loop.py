# A supervisor written in bash (stripped, with exported symbols) appends a line to the array probe_results on every
# round and reads only the last one. The table of host notes beside it is fixed.
# needs: bash
# run: exec python3 -B "$SRC"
import os
import subprocess

from cause import hold, resident

CAUSE = "probe_results|probe answered"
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
before = resident(shell.pid)
shell.stdin.write(b"\n")
assert shell.stdout.readline() == b"probed\n"
hold(shell.pid, CAUSE, resident(shell.pid) - before, percent=35)
shell.communicate()
