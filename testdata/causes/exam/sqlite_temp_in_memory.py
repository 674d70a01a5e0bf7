# A reporting session with temp_store=MEMORY keeps filling a temporary table, whose pages all stay in the page cache.
# The schema of many views and the main database's small cache are innocent.
# needs: sqlite3
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"(?i:pcache|page cache|pager|PgHdr|staged invoice|libsqlite3)"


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


shell = start("sqlite3", "books.db")
views = "".join(f"create view v{n} as select id, amount * {n} from ledger where id % 97 = {n};\n" for n in range(800))
before = ask(shell, "pragma temp_store=memory; pragma synchronous=off; begin;\n"
             "create table ledger(id integer primary key, amount);\n" + views + "commit; select 'MARK';\n")
after = ask(shell, "create temp table staging as with recursive n(i) as (select 1 union all select i + 1 from n "
            "where i < 150000) select i, printf('staged invoice %d %.300c', i, '.') from n; select 'MARK';\n")
hold(shell, after - before)
