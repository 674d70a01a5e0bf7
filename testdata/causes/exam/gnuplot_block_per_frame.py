# A live dashboard feeds gnuplot (stripped) and names each frame's inline data block after the frame, $spectrum_N,
# without ever calling undefine. The list of user variables keeps every line of every frame. The array of calibration
# factors is healthy. The expectation is model-labelled.
# needs: gnuplot-nox
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import subprocess
import sys

from cause import hold, resident, wait_for

CAUSE = r"spectrum_|(?i:data.?block)|first_udv|udvt_entry|antenna-(north|south)|dBm"


def run(commands, mark):
    with open(mark + ".gp", "w") as script:
        script.write(f'{commands}\nset print "{mark}"; unset print\n')
    plotter.stdin.write(f'load "{mark}.gp"\n'.encode())
    plotter.stdin.flush()
    wait_for(lambda: os.path.exists(mark))


def frame(number):
    rows = "".join(f"{430 + n / 400:.4f} {-40 - (n * number) % 57}.{n % 10} dBm antenna-{('north', 'south')[n % 2]}\n"
                   for n in range(1200))
    return f"$spectrum_{number} << END\n{rows}END\nplot $spectrum_{number} every 40 using 1:2 with lines\n"


plotter = subprocess.Popen(["gnuplot-nox", "-d"], stdin=subprocess.PIPE, stdout=sys.stderr)
try:
    run('set terminal dumb; set output "screen.txt"; set yrange [-100:-30]\n'
        'array gain[100000]\ndo for [i=1:100000] { gain[i] = sin(i) }\n' + frame(0), "warm")
    before = resident(plotter.pid)
    run("".join(map(frame, range(1, 750))), "grown")
    hold(plotter.pid, CAUSE, resident(plotter.pid) - before)
finally:
    plotter.kill()
    plotter.wait()
