# nginx (stripped) includes one proxy snippet in the location of every partner. The snippet names the system's CA
# bundle, so each location parses and keeps its own copy of every certificate. A map of redirects is the decoy.
# needs: nginx ca-certificates
# run: exec python3 -B "$SRC"
"""The size is the resident memory beyond that of the same server without the bundle."""
import os
import subprocess

from cause import connect, hold, resident, start, write

CAUSE = r"X509|x509|ASN1_|SSL_CTX|libcrypto|(?i:certificate|\broot ca\b)"
CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 64; }
http {
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    map_hash_max_size 65536;
    map_hash_bucket_size 256;
    map $uri $moved_to { include redirects.map; }
    upstream egress { server unix:egress.sock; }
    server {
        listen unix:NAME.sock;
        if ($moved_to) { return 301 $moved_to; }
        location = /health { return 204; }
        include partners.conf;
    }
}
"""
PROXY = "proxy_pass https://egress;\nproxy_ssl_server_name on;\n"
VERIFY = "proxy_ssl_verify on;\nproxy_ssl_trusted_certificate /etc/ssl/certs/ca-certificates.crt;\n"


def serve(name: str, snippet: str) -> subprocess.Popen:
    write("proxy.conf", snippet)
    write("nginx.conf", CONFIG.replace("NAME", name))
    server = start("/usr/sbin/nginx", "-p", os.getcwd(), "-c", "nginx.conf", "-e", "stderr")
    for _ in range(200):
        with connect(server, f"{name}.sock") as link:
            link.sendall(b"GET /health HTTP/1.0\r\n\r\n")
            assert b" 204 " in link.recv(1024)
    return server


write("redirects.map", "".join(f"/old/article/{n} /news/{n};\n" for n in range(15000)))
write("partners.conf", "".join(
    f"location /partner/{n}/ {{ include proxy.conf; proxy_ssl_name api.partner{n}.example; }}\n" for n in range(60)))
plain = serve("plain", PROXY)
before = resident(plain.pid)
plain.terminate()
plain.wait()
gateway = serve("gateway", PROXY + VERIFY)
hold(gateway.pid, CAUSE, resident(gateway.pid) - before)
