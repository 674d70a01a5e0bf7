# A client adds a match rule for each print job that it watches and never removes one, so a private dbus-daemon
# (stripped) keeps tens of thousands of rules, each with its object path and arguments.
# needs: dbus-daemon
# run: exec python3 -B "$SRC"
import os
import struct
import subprocess

from cause import connect, hold, resident

CAUSE = r"(?i)match.?(rule|maker)|spooled document|example.Printing|JobChanged"


def string(text):
    return struct.pack("<I", len(text)) + text.encode() + b"\0"


def message(serial, member, argument=None):
    """A method call to the bus itself. Calls with an argument ask for no reply."""
    fields = [b"\1\1o\0" + string("/org/freedesktop/DBus"), b"\2\1s\0" + string("org.freedesktop.DBus"),
              b"\3\1s\0" + string(member), b"\6\1s\0" + string("org.freedesktop.DBus")]
    body, header = b"", b""
    if argument:
        fields.append(b"\10\1g\0\1s\0")
        body = string(argument)
    for field in fields:
        header += bytes(-len(header) % 8) + field
    start = struct.pack("<cBBBIII", b"l", 1, bool(argument), 1, len(body), serial, len(header))
    return start + header + bytes(-len(header) % 8) + body


def wait_for(text):
    seen = b""
    while text not in seen:
        more = link.recv(65536)
        assert more
        seen += more
    return seen


owners = "".join(f'<allow own="net.campus.department{n}.{"Service" * 20}"/>' for n in range(5000))  # innocent
with open("bus.conf", "w") as conf:
    conf.write(f"""<busconfig><listen>unix:path={os.getcwd()}/sock</listen><auth>EXTERNAL</auth>
        <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/>{owners}</policy>
        <limit name="max_match_rules_per_connection">50000</limit></busconfig>""")
server = subprocess.Popen(["dbus-daemon", "--nofork", "--nosyslog", "--config-file=bus.conf"], stdin=subprocess.DEVNULL)
try:
    link = connect(server, "sock")
    link.sendall(b"\0AUTH EXTERNAL %s\r\n" % str(os.getuid()).encode().hex().encode())
    wait_for(b"OK")
    link.sendall(b"BEGIN\r\n" + message(1, "Hello"))
    wait_for(b"NameAcquired")
    before = resident(server.pid)
    for job in range(40000):
        document = f"spooled document {job}: " + "annual report, final version; " * 22
        link.sendall(message(job + 2, "AddMatch", "type='signal',interface='com.example.Printing',member='JobChanged',"
                             f"path='/com/example/Printing/jobs/{job}',arg0='{document}'"))
    link.sendall(message(50000, "ListNames"))
    wait_for(string("org.freedesktop.DBus") + bytes(3) + string(":1.0"))
    hold(server.pid, CAUSE, resident(server.pid) - before, percent=35)
finally:
    server.kill()
    server.wait()
