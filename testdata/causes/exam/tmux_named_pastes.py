# A script passes build logs through tmux (stripped) and gives each paste buffer a new name. buffer-limit trims only
# unnamed buffers, so the server keeps them all. A pane's scrollback is the decoy.
# needs: tmux
# run: exec python3 -B "$SRC"
"""The size is the sum of the buffers' sizes, from `list-buffers`."""
import os
import subprocess
import sys
import time

from cause import hold, wait_for

CAUSE = r"(?i:paste.?buffer)|paste_by_|joblog-|Compiling unit"
TMUX = ["tmux", "-S", "server.sock", "-f", "tmux.conf"]


def tmux(*words):
    return subprocess.run([*TMUX, "-N", *words], check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout


with open("tmux.conf", "w") as config:
    config.write("set -g history-limit 20000\nset -g buffer-limit 20\nset -g default-shell /bin/sh\n")
server = subprocess.Popen([*TMUX, "-D"], stdin=subprocess.DEVNULL, stdout=sys.stderr)
try:
    wait_for(lambda: os.path.exists("server.sock"))
    time.sleep(0.2)
    tmux("new-session", "-d", "seq -f 'watching for changes, poll %g' 12000; exec cat")
    for batch in range(25):
        words = []
        for job in range(batch * 40, batch * 40 + 40):
            with open(f"log{job % 40}", "w") as log:
                log.writelines(f"Compiling unit {unit} of job {job} with the release profile\n"
                               for unit in range(300 + job * 37 % 1200))
            words += ["load-buffer", "-b", f"joblog-{job}", f"log{job % 40}", ";"]
        tmux(*words[:-1])
    hold(server.pid, CAUSE, sum(map(int, tmux("list-buffers", "-F", "#{buffer_size}").split())), percent=25)
finally:
    server.terminate()
    server.wait()
