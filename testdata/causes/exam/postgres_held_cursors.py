# A client pages through results with cursors WITH HOLD and never closes them; each keeps its rows in a tuplestore.
# The catalogue caches and shared buffers are innocent.
# needs: postgresql-15
# run: exec python3 -B "$SRC"
import atexit
import os
import pwd
import subprocess

from cause import ask, hold, start

CAUSE = r"PortalHoldContext|holdStore|(?i:tuplestore|cursor)|TopPortalContext|Portal hash|export line"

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
hold(backend.pid, CAUSE, ask(backend, cursors + END) - before)
