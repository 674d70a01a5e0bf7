# A monitoring script polls a buffer with gdb's print instead of output, so the value history keeps every copy.
# Its user-defined commands are innocent.
# needs: gdb
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"(?i:value.?history)|telemetry frame"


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


gdb = start("gdb", "-nx", "-q")
commands = "".join(f"define show{n}\noutput {n} + $arg0\necho done\nend\n" for n in range(500))
save("setup.gdb", commands + f'set print elements 4\nset $frame = "telemetry frame 1 {"abcdefgh" * 4000}"\n')
save("poll.gdb", "set $n = 0\nwhile $n++ < 1600\nprint $frame\nend\n")
before = ask(gdb, "source setup.gdb\necho MARK\\n\n")
hold(gdb, ask(gdb, "source poll.gdb\necho MARK\\n\n") - before)
