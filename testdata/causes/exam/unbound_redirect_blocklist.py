# An ad blocklist gives unbound one redirect zone with its own data for each name, and each zone has its own region.
# The resolver's caches and buffers are innocent. It listens on loopback and is sent no query.
# needs: unbound
# run: exec python3 -B "$SRC"
import socket
import subprocess
import sys

from cause import free_port, hold, resident, start, write

CAUSE = r"local_zone|local.zone|local_data|regional|adtracker"


def serve(names):
    port = free_port(socket.SOCK_DGRAM)
    zones = "".join(f'local-zone: "adtracker{n}.test" redirect\nlocal-data: "adtracker{n}.test A 127.0.0.1"\n'
                    for n in range(names))
    write("unbound.conf", f'server:\ninterface: 127.0.0.1\nport: {port}\ndo-ip6: no\nusername: ""\nchroot: ""\n'
          'directory: "."\npidfile: ""\nuse-syslog: no\nmodule-config: "iterator"\nlocal-zone: "." refuse\n' + zones)
    process = start("/usr/sbin/unbound", "-d", "-c", "unbound.conf", stderr=subprocess.STDOUT)
    for line in process.stdout:
        if "start of service" in line:
            return process, resident(process.pid)
    sys.exit("unbound ended early")


small, before = serve(1)
small.kill()
unbound, after = serve(70000)
hold(unbound.pid, CAUSE, after - before)
