# A client pages through results with cursors WITH HOLD and never closes them; each keeps its rows in a tuplestore.
# The catalogue caches and shared buffers are innocent.
# needs: postgresql-15
# run: exec python3 -B "$SRC"
import atexit
import os
import pwd
import subprocess
import sys

CAUSE = r"PortalHoldContext|holdStore|(?i:tuplestore|cursor)|TopPortalContext|Portal hash|export line"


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


BIN = "/usr/lib/postgresql/15/bin/"
user = {}
if os.getuid() == 0:
    nobody = pwd.getpwnam("nobody")
    os.chown(".", nobody.pw_uid, nobody.pw_gid)
    user = {"user": nobody.pw_uid, "group": nobody.pw_gid}
subprocess.run([BIN + "initdb", "-N", "-A", "trust", "-U", "app", "--no-locale", "data"], check=True,
               stdout=subprocess.DEVNULL, **user)
backend = start(BIN + "postgres", "--single", "-D", "data", "-c", "shared_buffers=8MB", "-c", "jit=off",
                "-c", "dynamic_shared_memory_type=mmap", "postgres", **user)
atexit.register(backend.communicate)
END = "select 'MA' || 'RK'\n"
before = ask(backend, "select count(*) from information_schema.columns\n" + END)
cursors = "".join(f"declare page_{n} cursor with hold for select 'export line ' || i || repeat('.', 200) "
                  "from generate_series(1, 2500) i\n" for n in range(70))
hold(backend, ask(backend, cursors + END) - before)
