# Each report on a pooled MariaDB connection (stripped, with exported symbols) fills a temporary MEMORY table under
# a new name and never drops it, so the session keeps all their blocks. The key buffer is smaller and fixed.
# needs: mariadb-server-core mariadb-client-core
# run: exec python3 -B "$SRC"
import getpass
import os
import subprocess

from cause import connect, hold, resident

CAUSE = (r"heap_(share|open)_list|HP_(SHARE|BLOCK|INFO)|\bhp_|ha_heap|temporary.table|report_rows|#sql-temp"
         "|quarterly sale")


def sql(text):
    client.stdin.write(text + "; SELECT 'done';\n")
    client.stdin.flush()
    assert client.stdout.readline() == "done\n"


os.makedirs("data/shop")
here = os.getcwd()
server = subprocess.Popen(["/usr/sbin/mariadbd", "--no-defaults", f"--datadir={here}/data", f"--socket={here}/sock",
                           f"--tmpdir={here}", f"--user={getpass.getuser()}", "--skip-networking",
                           "--skip-grant-tables", "--skip-innodb", "--default-storage-engine=MyISAM",
                           "--key-buffer-size=4M", "--aria-pagecache-buffer-size=2M", "--max-connections=10"],
                          stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
try:
    connect(server, "sock").close()
    client = subprocess.Popen(["mariadb", "--no-defaults", "--socket=sock", "-nNB", "shop"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    sql("CREATE TABLE sales (id INT PRIMARY KEY, note CHAR(200)) "
        "SELECT seq AS id, CONCAT('quarterly sale ', seq) AS note FROM seq_1_to_4500")
    before = resident(server.pid)
    for report in range(48):
        sql(f"CREATE TEMPORARY TABLE report_rows_{report} ENGINE=MEMORY SELECT * FROM sales")
    hold(server.pid, CAUSE, resident(server.pid) - before, percent=35)
    client.communicate()
finally:
    server.kill()
    server.wait()
