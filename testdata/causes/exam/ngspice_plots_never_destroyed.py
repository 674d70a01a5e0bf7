# A tolerance sweep in ngspice (stripped) alters a resistor and runs a transient analysis again and again, and never
# says `destroy`. Each run leaves a plot (tran1, tran2, ...) with a vector of samples for every node. The circuit and
# one reference AC analysis are healthy. The expectation is model-labelled.
# needs: ngspice
# run: exec python3 -B "$SRC"
"""The size is that of the samples, 8 bytes each, by the lengths of the vectors that ngspice reports."""
import os
import subprocess

from cause import hold, wait_for, write

CAUSE = r"\btran\d+|Transient Analysis|\bdvec\b|\bplots?\b|\btap_\d+|(?i:ladder filter)"
STAGES, RUNS = 40, 100

write("ladder.cir", "Ladder filter\nvin tap_0 0 dc 0 ac 1 sin(0 1 5k)\n" + "".join(
    f"r{n} tap_{n} tap_{n + 1} 100\nc{n} tap_{n + 1} 0 1n\n" for n in range(STAGES)) + ".end\n")
write("lengths.txt", "")
write("done.txt", "")
spice = subprocess.Popen(["ngspice", "-n", "-p", "ladder.cir"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                         text=True, env={"PATH": os.environ["PATH"], "HOME": os.getcwd()})
try:
    spice.stdin.write("set num_threads=1\nac dec 500 10 1meg\n" + "".join(
        f"alter r0 = {90 + run / 5}\ntran 1u 2m\nlet points = length(time)\necho $&points >> lengths.txt\n"
        for run in range(RUNS)) + "echo done > done.txt\n")
    spice.stdin.flush()
    wait_for(lambda: os.path.getsize("done.txt"))
    with open("lengths.txt") as lengths:
        points = sum(int(line) for line in lengths)
    # Beside the stages there are the input node, the source's current and the time.
    hold(spice.pid, CAUSE, points * (STAGES + 3) * 8)
finally:
    spice.kill()
    spice.wait()
