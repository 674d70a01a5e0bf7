# GNU awk (stripped) reads each build log that it is told of in one piece, with getline, and never calls close().
# Every redirection stays open with a buffer that holds the whole log. The table of owners is the decoy.
# needs: gawk
# run: exec python3 -B "$SRC"
"""The size is the growth of resident memory."""
import os

from cause import ask, hold, resident, start, write

CAUSE = r"(?i:redirect|iobuf|getline)|red_head|\bbuild-\d+\.log|\bCompiling\b|\bsrc/unit_\d+"
PROGRAM = r"""
function slurp(file,    saved, text) {
    saved = RS
    RS = "^$"
    getline text < file
    RS = saved
    return text
}
BEGIN {
    split("", failures)
    while ((getline < "owners.txt") > 0)
        owner[$1] = $2
    close("owners.txt")
}
$1 == "finished" && index(slurp($3), "error:") { failures[owner[$2]]++ }
$1 == "status" { print "MARK", length(failures); fflush() }
"""

write("triage.awk", PROGRAM)
write("owners.txt", "".join(f"project{n} team{n % 40}\n" for n in range(12000)))
os.mkdir("logs")
awk = start("gawk", "-f", "triage.awk")
before = ask(awk, "status\n")
for build in range(450):
    steps = "".join(f"[{n:4}] Compiling src/unit_{n * 7 + build}.c with -O2 -Wall -fPIC -Iinclude\n"
                    for n in range(1300 + build * 37 % 500))
    write(f"logs/build-{build}.log", steps + ("error: link failed\n" if build % 9 == 0 else "done\n"))
    ask(awk, f"finished project{build * 13} logs/build-{build}.log\nstatus\n")
hold(awk.pid, CAUSE, resident(awk.pid) - before)
