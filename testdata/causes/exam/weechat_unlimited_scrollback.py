# WeeChat (stripped, headless) runs as a bouncer whose owner set the limit on a buffer's lines to 0, which means none.
# A build bot fills one channel, and each of its lines stays with its prefix, time and tags. The nick list of a large,
# quiet channel is healthy. The expectation is model-labelled.
# needs: weechat-headless
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import socket
import sys

from cause import hold, resident, start

CAUSE = (r"buildfarm|buildbot|[Pp]ipeline \d|artifacts uploaded|irc_privmsg|gui_line|own_lines|(first|last)_line"
         r"|(?i:scrollback|buffer lines)")


def send(lines):
    """Sends the lines and waits until the client has handled them."""
    link.sendall("".join(line + "\r\n" for line in lines + ["PING :MARK"]).encode())
    if not any(reply.startswith(b"PONG") for reply in replies):
        sys.exit("the client hung up")
    return resident(client.pid)


def notice(n):
    stage = ("compile", "unit tests", "packaging", "integration tests")[n % 4]
    return (f":buildbot!ci@farm.example PRIVMSG #buildfarm :Pipeline {700000 + n // 4} passed {stage} on runner"
            f" {n * 7 % 64} in {20 + n * 13 % 900} s at commit {n * 2654435761 % 16**10:010x}, artifacts uploaded: "
            + ", ".join(f"module{(n + k * 17) % 300}-1.{n % 90}.tar.xz" for k in range(12 + n % 4)))


server = socket.create_server(("127.0.0.1", 0))
server.settimeout(30)
commands = ["/set weechat.history.max_buffer_lines_number 0", "/set logger.file.auto_log off",
            "/set weechat.look.hotlist_add_conditions 0", "/set irc.look.highlight_channel \"\"",
            f"/server add office 127.0.0.1/{server.getsockname()[1]} -nicks=dana -ipv6=off", "/connect office"]
client = start("weechat-headless", "--dir", os.path.abspath("home"), "--plugins", "irc,logger",
               "--run-command", ";".join(commands))
link, _ = server.accept()
link.settimeout(60)
replies = link.makefile("rb")
send([":irc.example 001 dana :Welcome", ":dana!dana@desk.example JOIN #lounge",
      ":dana!dana@desk.example JOIN #buildfarm"])
names = [" ".join(f"guest{n:04}" for n in range(first, first + 40)) for first in range(0, 3000, 40)]
before = send([f":irc.example 353 dana = #lounge :{row}" for row in names] + [":irc.example 366 dana #lounge :End"])
for first in range(0, 50000, 2000):
    after = send([notice(n) for n in range(first, first + 2000)])
hold(client.pid, CAUSE, after - before)
