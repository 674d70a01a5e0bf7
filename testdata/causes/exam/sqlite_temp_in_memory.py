# A reporting session with temp_store=MEMORY keeps filling a temporary table, whose pages all stay in the page cache.
# The schema of many views and the main database's small cache are innocent.
# needs: sqlite3
# run: exec python3 -B "$SRC"
from cause import ask, hold, start

CAUSE = r"(?i:pcache|page cache|pager|PgHdr|staged invoice|libsqlite3)"

shell = start("sqlite3", "books.db")
views = "".join(f"create view v{n} as select id, amount * {n} from ledger where id % 97 = {n};\n" for n in range(800))
before = ask(shell, "pragma temp_store=memory; pragma synchronous=off; begin;\n"
             "create table ledger(id integer primary key, amount);\n" + views + "commit; select 'MARK';\n")
after = ask(shell, "create temp table staging as with recursive n(i) as (select 1 union all select i + 1 from n "
            "where i < 150000) select i, printf('staged invoice %d %.300c', i, '.') from n; select 'MARK';\n")
hold(shell.pid, CAUSE, after - before)
