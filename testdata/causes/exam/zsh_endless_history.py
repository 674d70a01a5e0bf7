# A zsh job runner records every command with print -s under an "unlimited" HISTSIZE, so the history ring grows.
# An associative array of host keys is innocent.
# needs: zsh
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"hist_ring|histtab|(?i:history)|rsync --archive"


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


save("runner.zsh", """HISTSIZE=999999999
typeset -A host_keys
for n in {1..12000}; host_keys[node$n]="ssh-rsa ${(l:300::A:)n}"
print MARK; read
skips=$(print -- --exclude=cache/part{1..40})
for ((n = 0; n < 50000; n++)) print -s "rsync --archive $n/ vault/$n ${skips[1,500 + n % 400]}"
print MARK; read
""")
zsh = start("zsh", "-f", "-i", "+m", "runner.zsh", start_new_session=True)
before = ask(zsh, "")
hold(zsh, ask(zsh, "\n") - before)
