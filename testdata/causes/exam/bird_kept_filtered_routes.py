# BIRD (stripped) should take only a default route from its transit provider, which sends a large table. The filter
# rejects the rest, but `import keep filtered` was left on after debugging, so each rejected route stays with its path
# and communities. The static routes of the campus are healthy. The expectation is model-labelled.
# needs: bird2
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import socket
import struct
import subprocess

from cause import free_port, hold, resident, start, wait_for, write

CAUSE = r"upstream_transit|\brta|\brte\b|ea_list|\badata\b|(?i:bgp|filtered|attributes|communit|as.path)"
ROUTES = 120000


def message(kind, body=b""):
    return b"\xff" * 16 + struct.pack(">HB", 19 + len(body), kind) + body


def attribute(flags, kind, value):
    return bytes([flags, kind, len(value)]) + value


def update(n):
    path = [64600] + [4200000000 + (n * 7919 + k * 104729) % 70000 for k in range(2 + n % 5)]
    tags = [64600 << 16 | (n * 31 + k * 977) % 60000 for k in range(10 + n % 30)]
    attributes = (attribute(0x40, 1, b"\0")
                  + attribute(0x40, 2, struct.pack(f">BB{len(path)}I", 2, len(path), *path))
                  + attribute(0x40, 3, socket.inet_aton("192.0.2.1"))
                  + attribute(0xC0, 8, struct.pack(f">{len(tags)}I", *sorted(tags))))
    prefix = struct.pack(">BI", 28, (10 << 24) + n * 16)
    return message(2, struct.pack(">HH", 0, len(attributes)) + attributes + prefix)


def status():
    return subprocess.run(["birdc", "-s", "bird.sock", "show protocols all"], capture_output=True, text=True).stdout


# No kernel protocol is configured: the routes never leave the process.
port = free_port()
campus = "".join(f"route 172.16.{n // 64}.{n % 64 * 4}/30 blackhole;\n" for n in range(8000))
write("bird.conf", f"""router id 192.0.2.2;
log stderr {{ error, fatal }};
protocol static campus {{ ipv4; {campus} }}
protocol bgp upstream_transit {{
    local 127.0.0.1 port {port} as 64512;
    neighbor 127.0.0.2 as 64600;
    strict bind; passive; multihop; hold time 0;
    ipv4 {{ import where net = 0.0.0.0/0; import keep filtered; export none; }};
}}
""")
router = start("bird", "-f", "-c", "bird.conf", "-s", "bird.sock")
wait_for(lambda: "Passive" in status())
link = socket.create_connection(("127.0.0.1", port), source_address=("127.0.0.2", 0))
options = bytes([2, 12, 1, 4, 0, 1, 0, 1, 65, 4]) + struct.pack(">I", 64600)
link.sendall(message(1, struct.pack(">BHH4sB", 4, 64600, 0, socket.inet_aton("192.0.2.1"), len(options)) + options)
             + message(4))
wait_for(lambda: "Established" in status())
before = resident(router.pid)
link.sendall(b"".join(update(n) for n in range(ROUTES)))
wait_for(lambda: f"{ROUTES} filtered" in status())
hold(router.pid, CAUSE, resident(router.pid) - before)
