# To let latecomers catch up, the channel #builds on InspIRCd (C++, stripped) was given a history of a million lines
# and a year (mode +H). A build bot posts there all day and the chanhistory module keeps every line. The other
# channels, with their topics and 50 lines of history, are healthy. The expectation is model-labelled.
# needs: inspircd
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import socket
import subprocess
import sys

from cause import free_port, hold, listening, resident, wait_for, write

CAUSE = r"chanhistory|History(Item|List)|#builds|buildbot|pipeline \d+ finished|compiled target"


def exchange(lines, until=b"PONG"):
    link.sendall("".join(line + "\r\n" for line in lines).encode())
    for line in replies:
        if until in line:
            return
    sys.exit("the server ended early")


port = free_port()
write("inspircd.conf", f"""
<server name="irc.example.test" description="Team chat" network="Team">
<admin name="Admin" nick="admin" email="admin@example.test">
<bind address="127.0.0.1" port="{port}" type="clients">
<path datadir="{os.getcwd()}" logdir="{os.getcwd()}" runtimedir="{os.getcwd()}">
<dns server="127.0.0.1" sourceip="127.0.0.1">
<connect allow="*" resolvehostnames="no" useident="no" maxchans="1000" pingfreq="86400" recvq="1048576"
         softsendq="1048576" hardsendq="8388608" threshold="1000000000" commandrate="1000000000" fakelag="no">
<module name="chanhistory">
<chanhistory maxlines="1000000">
""")
server = subprocess.Popen(
    ["/usr/sbin/inspircd", "--nofork", "--nopid", "--runasroot", "--config", os.path.abspath("inspircd.conf")],
    stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(lambda: listening(port))
    link = socket.create_connection(("127.0.0.1", port), timeout=30)
    replies = link.makefile("rb")
    exchange(["NICK buildbot", "USER ci 0 * :Build reports"], b" 001 ")
    for team in range(150):
        exchange([f"JOIN #team{team}", f"MODE #team{team} +H 50:1d", f"TOPIC #team{team} :Planning of team {team}"]
                 + [f"PRIVMSG #team{team} :Reminder {n}: the stand-up starts soon" for n in range(60)] + ["PING x"])
    exchange(["JOIN #builds", "MODE #builds +H 1000000:52w", "PING x"])
    before = resident(server.pid)
    # Small batches, each of which fits into one read of the server.
    for first in range(0, 120000, 20):
        exchange([f"PRIVMSG #builds :pipeline {n} finished: "
                  + ", ".join(f"compiled target lib{k} in {(n + k) % 90} s" for k in range(6 + n % 7))
                  for n in range(first, first + 20)] + ["PING x"])
    hold(server.pid, CAUSE, resident(server.pid) - before)
finally:
    server.kill()
    server.wait()
