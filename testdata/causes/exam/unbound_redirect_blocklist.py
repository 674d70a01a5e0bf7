# An ad blocklist gives unbound one redirect zone with its own data for each name, and each zone has its own region.
# The resolver's caches and buffers are innocent. It listens on loopback and is sent no query.
# needs: unbound
# run: exec python3 -B "$SRC"
import atexit
import os
import socket
import subprocess
import sys

CAUSE = r"local_zone|local.zone|local_data|regional|adtracker"


def resident(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def start(*command, **options):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
    atexit.register(process.wait)
    atexit.register(process.kill)
    return process


def ask(process, text):
    """Sends the text, waits for the mark, and returns the resident size."""
    process.stdin.write(text)
    process.stdin.flush()
    for line in process.stdout:
        if "MARK" in line:
            return resident(process.pid)
    sys.exit("the program ended early")


def save(name, text):
    with open(name, "w") as file:
        file.write(text)


def hold(process, size):
    save(os.environ["TRUTH"], f"cause\t{CAUSE}\t{size}\t30\n")
    print("ready", process.pid, flush=True)
    sys.stdin.read()


def serve(names):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    zones = "".join(f'local-zone: "adtracker{n}.test" redirect\nlocal-data: "adtracker{n}.test A 127.0.0.1"\n'
                    for n in range(names))
    save("unbound.conf", f'server:\ninterface: 127.0.0.1\nport: {port}\ndo-ip6: no\nusername: ""\nchroot: ""\n'
         'directory: "."\npidfile: ""\nuse-syslog: no\nmodule-config: "iterator"\nlocal-zone: "." refuse\n' + zones)
    process = start("/usr/sbin/unbound", "-d", "-c", "unbound.conf", stderr=subprocess.STDOUT)
    for line in process.stdout:
        if "start of service" in line:
            return process, resident(process.pid)
    sys.exit("unbound ended early")


small, before = serve(1)
small.kill()
unbound, after = serve(70000)
hold(unbound, after - before)
