# A generator writes the full include list on each build edge, and ninja keeps an expanded copy in each edge's scope.
# The nodes and edges of the graph are innocent.
# needs: ninja-build
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"BindingEnv|bindings_|-isystem sysroot"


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


def load(flags):
    edges = "".join(f"build o/{n}.o: cc s/{n}.c\n  includes = {flags}\n" for n in range(9000))
    common = " ".join(f"-isystem sysroot/pkg{n}/include" for n in range(170))
    save("build.ninja", f"common = {common}\nrule cc\n  command = cc $includes -c $in -o $out\n"
         "rule wait\n  command = printf 'MA%s\\n' RK; read line || true\n  description = waiting\n  pool = console\n"
         + edges + "build prompt: wait\n")
    process = start("ninja", "prompt")
    return process, ask(process, "")


small, before = load("-I.")
small.communicate("\n")
ninja, after = load("$common")
hold(ninja, after - before)
