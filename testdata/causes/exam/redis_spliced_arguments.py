# A client splices its arguments into the text of each EVAL, so Debian's Redis (stripped, on jemalloc) compiles and
# caches a new Lua script for every call. The keys themselves are a small part of the memory.
# needs: redis-server
# run: exec python3 -B "$SRC"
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


def call(commands):
    for words in commands:
        link.write(b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words))
    link.flush()
    for _ in commands:
        assert link.readline()[:1] in (b"+", b":")


SCRIPT = b"""local quota_key = 'quota:%d'
local used = redis.call('INCRBY', quota_key, %d)
if used > 1000000 then
    redis.call('SET', quota_key, 0)
    redis.call('PUBLISH', 'alerts', 'over the limit at request %d')
    return 0
end
return used"""
server = subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", "sock", "--save", ""],
                          stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
try:
    link = connect(server, "sock").makefile("rwb")
    for start in range(0, 16000, 500):
        call([(b"SET", b"profile:%d" % n, b"biography " * 45) for n in range(start, start + 500)])
    before = anonymous(server)
    for start in range(0, 30000, 500):
        call([(b"EVAL", SCRIPT % (n % 100, n % 7, n), b"0") for n in range(start, start + 500)])
    hold(server, r"\bLua\b|\blua[_A-Z]|\blctx\b|liblua|user_script|quota_key", anonymous(server) - before)
finally:
    server.kill()
    server.wait()
