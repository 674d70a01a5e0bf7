# run: exec python3 -B "$SRC"
"""Debian's Apache httpd as one process, listening on the loopback address."""
import os
import socket
import subprocess
import sys
import time

MODULES = "/usr/lib/apache2/modules"
with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    address = probe.getsockname()
user = "User nobody\nGroup nogroup" if os.getuid() == 0 else ""
with open("httpd.conf", "w") as conf:
    conf.write(f"LoadModule mpm_prefork_module {MODULES}/mod_mpm_prefork.so\n{user}\nServerName localhost\n"
               f"Listen 127.0.0.1:{address[1]}\nPidFile pid\nErrorLog errors\nDefaultRuntimeDir .\n")
server = subprocess.Popen(["/usr/sbin/apache2", "-X", "-d", os.getcwd(), "-f", "httpd.conf"])
client = socket.socket()
while client.connect_ex(address) and server.poll() is None:
    time.sleep(0.05)
client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
client.recv(100)
print("ready", server.pid, flush=True)
sys.stdin.read()
