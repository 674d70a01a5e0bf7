# Each report on a pooled MariaDB connection (stripped, with exported symbols) fills a temporary MEMORY table under
# a new name and never drops it, so the session keeps all their blocks. The key buffer is smaller and fixed.
# needs: mariadb-server-core mariadb-client-core
# run: exec python3 -B "$SRC"
import getpass
import os
import socket
import subprocess
import sys
import time


def anonymous(process):
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def hold(process, pattern, size):
    with open(os.environ["TRUTH"], "w") as truth:
        truth.write(f"cause\t{pattern}\t{size}\t35\n")
    print("ready", process.pid, flush=True)
    sys.stdin.read()


def connect(process, path):
    while process.poll() is None:
        link = socket.socket(socket.AF_UNIX)
        if link.connect_ex(path) == 0:
            return link
        link.close()
        time.sleep(0.02)
    sys.exit("the server ended early")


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
    before = anonymous(server)
    for report in range(48):
        sql(f"CREATE TEMPORARY TABLE report_rows_{report} ENGINE=MEMORY SELECT * FROM sales")
    hold(server, r"heap_(share|open)_list|HP_(SHARE|BLOCK|INFO)|\bhp_|ha_heap|temporary.table|report_rows|#sql-temp"
         "|quarterly sale", anonymous(server) - before)
    client.communicate()
finally:
    server.kill()
    server.wait()
