# A shop purges pages from Varnish (stripped, with exported symbols, on jemalloc) by bans on req.url. The ban lurker
# cannot test those, and cold objects pin the tail of the ban list, so the cache process keeps every ban with its
# compiled pattern. The cached pages are healthy. The expectation is model-labelled.
# needs: varnish
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import socket
import subprocess
import sys
import time

from cause import hold, resident, wait_for, write

CAUSE = r"\b[Bb]ans?\b|\bBAN_|\bban_|req\.url|/catalogue/|\bsku-\d"
VCL = """vcl 4.1;
backend none_needed none;
sub vcl_recv {
    if (req.method == "BAN") {
        ban("req.url ~ " + req.http.pattern);
        return (synth(200));
    }
}
sub vcl_backend_error {
    set beresp.status = 200;
    set beresp.ttl = 7d;
    set beresp.body = "<html>Help article " + bereq.url + {"%s</html>"};
    return (deliver);
}
""" % ("<p>How to return an item that does not fit.</p>" * 40)


def exchange(requests):
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(30)
        link.connect("http.sock")
        replies = link.makefile("rb")
        for request in requests:
            link.sendall(request.encode() + b"Host: shop.test\r\n\r\n")
            assert b" 200 " in replies.readline()
            length = 0
            while line := replies.readline().strip():
                if line.lower().startswith(b"content-length:"):
                    length = int(line.split()[1])
            replies.read(length)


def purge(change):
    products = "|".join(f"sku-{change * 131 + n * 7:08d}" for n in range(60 + change % 60))
    return f"BAN / HTTP/1.1\r\npattern: ^/catalogue/({products})/\r\n"


def cache_process():
    found = subprocess.run(["pgrep", "-P", str(manager.pid), "^cache-main"], capture_output=True).stdout.split()
    return int(found[0]) if found else None


write("shop.vcl", VCL)
manager = subprocess.Popen(["/usr/sbin/varnishd", "-F", "-j", "none", "-n", os.path.abspath("state"), "-T", "none",
                            "-a", os.path.abspath("http.sock"), "-f", os.path.abspath("shop.vcl"), "-s", "malloc,32m",
                            "-p", "thread_pools=1", "-p", "thread_pool_min=10", "-p", "vsl_space=1m",
                            "-p", "ban_dups=off", "-p", "cli_timeout=600"], stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(cache_process)
    cache = cache_process()
    time.sleep(0.7)
    exchange(f"GET /help/{n} HTTP/1.1\r\n" for n in range(1500))
    before = resident(cache)
    exchange(map(purge, range(9500)))
    hold(cache, CAUSE, resident(cache) - before)
finally:
    manager.terminate()
    manager.wait()
