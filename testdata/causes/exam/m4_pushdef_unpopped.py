# An m4 template does pushdef for each stanza and forgets popdef, so every shadowed definition stays in the table.
# The ordinary macros are innocent.
# needs: m4
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"current_stanza|pushdef|virtual host"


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


m4 = start("m4", "-i", "-H", "65537")
before = ask(m4, "".join(f"define(`port_{n}', `listen {n} {'opt ' * 30}')dnl\n" for n in range(15000)) + "MARK\n")
script = f"define(`stanza', `pushdef(`current_stanza', `virtual host $1 {'allow-from-the-office;' * 100}')')dnl\n"
hold(m4, ask(m4, script + "".join(f"stanza({n})dnl\n" for n in range(18000)) + "MARK\n") - before)
