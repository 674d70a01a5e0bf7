# Apache httpd (stripped, with exported symbols) runs with MaxMemFree 0. After a burst of listings of a large folder
# the APR allocator of each connection keeps all its freed blocks, though no request is open. Redirects are the decoy.
# needs: apache2-bin
# run: exec python3 -B "$SRC"
"""The size is the growth of resident memory over the burst."""
import http.client
import os
import time
from concurrent.futures import ThreadPoolExecutor

from cause import free_port, hold, listening, resident, start, wait_for, write

CAUSE = r"apr_allocator|apr_memnode|MaxMemFree|libapr-1|(?i:\bapr\b.{0,40}(allocator|free))|\bnightly-\d+"
CONFIG = """
LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule alias_module /usr/lib/apache2/modules/mod_alias.so
LoadModule dir_module /usr/lib/apache2/modules/mod_dir.so
LoadModule autoindex_module /usr/lib/apache2/modules/mod_autoindex.so
ServerName 127.0.0.1
Listen 127.0.0.1:{port}
PidFile httpd.pid
DefaultRuntimeDir .
ErrorLog error.log
DocumentRoot mirror
ServerLimit 1
ThreadsPerChild 16
MaxRequestWorkers 16
MaxMemFree 0
Options Indexes
DirectoryIndex disabled
IndexOptions FancyIndexing HTMLTable NameWidth=*
SetHandler httpd/unix-directory
Include redirects.conf
"""


def fetch(path: str) -> int:
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    link.request("GET", path, headers={"Connection": "close"})
    response = link.getresponse()
    response.read()
    link.close()
    return response.status


os.makedirs("mirror/builds")
for n in range(9000):
    write(f"mirror/builds/nightly-{n:05}-x86_64-linux-gnu-release-with-debug-info.tar.zst", "")
write("redirects.conf", "".join(f"Redirect 301 /old/page/{n} /wiki/{n}\n" for n in range(3000)))
port = free_port()
write("httpd.conf", CONFIG.format(port=port))
httpd = start("/usr/sbin/apache2", "-X", "-d", os.getcwd(), "-f", "httpd.conf")
wait_for(lambda: listening(port))
assert {fetch(f"/old/page/{n}") for n in range(200)} == {301}
before = resident(httpd.pid)
with ThreadPoolExecutor(14) as clients:
    assert set(clients.map(fetch, ["/builds/"] * 42)) == {200}
time.sleep(1)
hold(httpd.pid, CAUSE, resident(httpd.pid) - before)
