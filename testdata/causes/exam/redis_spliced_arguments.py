# A client splices its arguments into the text of each EVAL, so Debian's Redis (stripped, on jemalloc) compiles and
# caches a new Lua script for every call. The keys themselves are a small part of the memory.
# needs: redis-server
# run: exec python3 -B "$SRC"
import subprocess

from cause import connect, hold, resident

CAUSE = r"\bLua\b|\blua[_A-Z]|\blctx\b|liblua|user_script|quota_key"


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
    before = resident(server.pid)
    for start in range(0, 30000, 500):
        call([(b"EVAL", SCRIPT % (n % 100, n % 7, n), b"0") for n in range(start, start + 500)])
    hold(server.pid, CAUSE, resident(server.pid) - before, percent=35)
finally:
    server.kill()
    server.wait()
