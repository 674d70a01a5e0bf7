"""How a script of this folder drives a real program, measures its cause and says what a finding must name."""
import atexit
import http.client
import os
import socket
import subprocess
import sys
import time
from typing import Any, Callable


def resident(pid: int) -> int:
    """The bytes of anonymous memory that are resident."""
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def go_heap(port: int) -> int:
    """The HeapAlloc that a Go server on this machine reports after forced collections."""
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    for _ in range(3):
        link.request("GET", "/debug/pprof/heap?gc=1&debug=1")
        profile = link.getresponse().read().decode()
    link.close()
    return int(profile.split("# HeapAlloc = ")[1].split()[0])


def write(name: str, text: str) -> None:
    with open(name, "w") as file:
        file.write(text)


def hold(pid: int, pattern: str, size: int, percent: int = 30) -> None:
    """Writes the truth, offers the process for inspection, and blocks until stdin closes."""
    write(os.environ["TRUTH"], f"cause\t{pattern}\t{size}\t{percent}\n")
    print("ready", pid, flush=True)
    sys.stdin.read()


def start(*command: str, **options: Any) -> subprocess.Popen[str]:
    """Starts a program to ask(), which is killed when the script ends."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
    atexit.register(process.wait)
    atexit.register(process.kill)
    return process


def ask(process: subprocess.Popen[str], text: str) -> int:
    """Sends the text, waits for a line with MARK, and returns the resident size."""
    assert process.stdin and process.stdout
    process.stdin.write(text)
    process.stdin.flush()
    for line in process.stdout:
        if "MARK" in line:
            return resident(process.pid)
    sys.exit("the program ended early")


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("timed out")
        time.sleep(0.02)


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def connect(server: subprocess.Popen[bytes], path: str) -> socket.socket:
    """Connects to the server's Unix socket as soon as it listens."""
    while server.poll() is None:
        link = socket.socket(socket.AF_UNIX)
        if link.connect_ex(path) == 0:
            return link
        link.close()
        time.sleep(0.02)
    sys.exit("the server ended early")
