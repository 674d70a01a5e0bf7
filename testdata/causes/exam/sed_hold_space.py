# A sed filter gathers a record in its hold space until an END line, which the producer spells in lower case.
# The hold space becomes the whole stream. The compiled redaction rules are innocent.
# needs: sed
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"hold space|BEGIN batch"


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


rules = "".join(f"s/secret{n}=[a-z]*[0-9]\\+/hidden/\n" for n in range(300))
save("join.sed", "/^MARK/{p;d}\n/^BEGIN/{h;d}\n/^END/!{H;d}\nx\n" + rules + "p\n")
sed = start("stdbuf", "-oL", "sed", "-n", "-f", "join.sed")
before = ask(sed, "MARK\n")
rows = "".join(f"row {n} {'field,' * 80}\n" if n % 50 else "end\n" for n in range(100000))
hold(sed, ask(sed, "BEGIN batch 1\n" + rows + "MARK\n") - before)
