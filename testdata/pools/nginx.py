# run: exec python3 -B "$SRC"
"""nginx, with clients that never finish a long header. Each pins three large buffers in its connection's pool."""
import grp
import os
import pwd
import re
import socket
import subprocess
import sys
import time

CLIENTS, BUFFER = 100, 32 << 10
here = os.getcwd()
user = f"user {pwd.getpwuid(0).pw_name} {grp.getgrgid(0).gr_name};" if os.getuid() == 0 else ""
folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
with open("nginx.conf", "w") as conf:
    conf.write(f"""{user} daemon off; master_process off; pid pid; lock_file lock; events {{ }}
        http {{ {folders} access_log off; large_client_header_buffers 4 {BUFFER}; client_header_timeout 1h;
                server {{ listen unix:{here}/socket; location / {{ return 204; }} }} }}""")
server = subprocess.Popen([os.environ["CONDA_PREFIX"] + "/sbin/nginx", "-p", here, "-c", "nginx.conf", "-e", "stderr"])


def connect():
    client = socket.socket(socket.AF_UNIX)
    while client.connect_ex("socket") and server.poll() is None:
        time.sleep(0.05)
    return client


def data_bytes():
    for _ in range(2):  # once these are answered, it has read all that was sent before
        with connect() as last:
            last.sendall(b"GET / HTTP/1.0\r\n\r\n")
            last.recv(100)
    with open(f"/proc/{server.pid}/status") as status:
        return 1024 * int(re.search(r"VmData:\s*(\d+)", status.read())[1])


before = data_bytes()
clients = [connect() for _ in range(CLIENTS)]
for client in clients:
    client.sendall(b"GET / HTTP/1.1\r\nHost: shop.example\r\n" + b"Cookie: basket=%s\r\n" % (b"c" * 30000) * 3)
with open("growth", "w") as growth:
    print(data_bytes() - before, file=growth)
with open(os.environ["TRUTH"], "w") as truth:
    truth.write(f'count\tnginx\tnginx pool "reading client request headers"\t{2 * CLIENTS}\t0\n')
print("ready", server.pid, flush=True)
sys.stdin.read()
