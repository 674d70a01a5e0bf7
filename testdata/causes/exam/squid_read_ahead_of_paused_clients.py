# Squid (stripped) fronts a file server with read_ahead_gap 64 MB. It reads each uncacheable recording into mem_nodes
# at once and keeps it for a player that has paused. The memory cache of thumbnails is the decoy.
# needs: squid
# run: exec python3 -B "$SRC"
"""The size is the growth of resident memory while the players are paused."""
import atexit
import http.client
import http.server
import os
import socket
import threading
import time

from cause import free_port, hold, listening, resident, start, wait_for, write

CAUSE = r"mem_node|mem_hdr|MemObject|read_ahead|/recordings/|Lavf59|\b4,?1(36|44)\b"
CONFIG = """
visible_hostname localhost
http_port 127.0.0.1:{port} accel defaultsite=127.0.0.1
cache_peer 127.0.0.1 parent {origin} 0 originserver no-query no-digest no-netdb-exchange
never_direct allow all
http_access allow all
dns_nameservers 127.0.0.1
udp_incoming_address 127.0.0.1
pinger_enable off
pid_filename none
access_log none
cache_log /dev/null
memory_cache_shared off
shutdown_lifetime 0 seconds
cache_mem 4 MB
read_ahead_gap 64 MB
"""


class Origin(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        private = self.path.startswith("/recordings/")
        body = (b"G\x40\x11\x10Lavf59.27" + os.urandom(175)) * 45000 if private else os.urandom(6000)
        self.send_response_only(200)
        self.send_header("Date", self.date_time_string())
        self.send_header("Cache-Control", "private" if private else "max-age=86400")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        if private:
            sent.append(self.path)


sent: list[str] = []
origin = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Origin)
threading.Thread(target=origin.serve_forever, daemon=True).start()
port = free_port()
write("squid.conf", CONFIG.format(port=port, origin=origin.server_port))
squid = start("/usr/sbin/squid", "-N", "-n", f"edge{port}", "-f", os.path.abspath("squid.conf"))
atexit.register(squid.wait, 8)
atexit.register(squid.terminate)  # lets it remove its shared memory
wait_for(lambda: listening(port))
browser = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
for n in range(300):
    browser.request("GET", f"/thumbnails/{n}.jpg")
    assert len(browser.getresponse().read()) == 6000
before = resident(squid.pid)
players = [socket.socket() for _ in range(7)]
for n, player in enumerate(players):
    player.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    player.connect(("127.0.0.1", port))
    player.sendall(f"GET /recordings/{n}.ts HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
    assert b" 200 " in player.recv(4096)
wait_for(lambda: len(sent) == len(players))
time.sleep(2)
hold(squid.pid, CAUSE, resident(squid.pid) - before)
