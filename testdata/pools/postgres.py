# run: exec python3 -B "$SRC"
"""A PostgreSQL backend in single-user mode, which leaves no server behind.

$POSTGRES_BIN is its folder of programs, and $POSTGRES_HOME the one to work in. Any user must be able to reach both.
It has prepared statements, and a sorted cursor that is still open. It stops at the end of a query that wrote the
server's own figures to `contexts`.
"""
import os
import pwd
import subprocess
import sys
import time

STATEMENTS = 400
programs, here, as_user = os.environ["POSTGRES_BIN"], os.environ["POSTGRES_HOME"], {}
os.chdir(here)
if os.getuid() == 0:  # the server refuses to run as root
    nobody = pwd.getpwnam("nobody")
    as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid}
    os.chown(here, nobody.pw_uid, nobody.pw_gid)
subprocess.run([f"{programs}/initdb", "-N", "-A", "trust", "-U", "shop", "--no-locale", "data"], check=True,
               stdout=subprocess.DEVNULL, **as_user)
settings = ["shared_buffers=16MB", "fsync=off", "jit=off", "shared_memory_type=mmap", "dynamic_shared_memory_type=mmap",
            "work_mem=64MB"]
command = [f"{programs}/postgres", "--single", "-D", "data", *(f"-c{setting}" for setting in settings), "postgres"]
backend = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=open("answers", "w"), text=True, **as_user)
report = f"copy (select name, total_bytes, free_bytes from pg_backend_memory_contexts) to '{here}/%s'"
print("create table orders (id int primary key, total numeric, note text)",
      *(f"prepare stmt_{i} (int) as select sum(total) from orders where id > $1 and note <> 'batch {i}'"
        for i in range(STATEMENTS)),
      "begin",
      "declare sorted cursor for select md5(i::text), i from generate_series(1, 30000) i order by 1",
      "fetch 1 from sorted",
      report % "warm-up", report % "contexts", f"copy (select 1) to '{here}/done'",
      sep="\n", file=backend.stdin, flush=True)
while not os.path.exists("done") and backend.poll() is None:
    time.sleep(0.05)
with open(os.environ["TRUTH"], "w") as truth:
    truth.write(f'count\tpostgres\tmemory context "CachedPlanSource"\t{STATEMENTS}\t0\n')
print("ready", backend.pid, flush=True)
sys.stdin.read()
