# A streaming jq filter (stripped) pairs the start and end events of uploads in the state of its foreach, and never
# deletes a start that has no end. The table of regions that it was given is smaller and fixed.
# needs: jq
# run: exec python3 -B "$SRC"
import json
import os
import subprocess
import sys


def anonymous(process):
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def hold(process, pattern, size):
    with open(os.environ["TRUTH"], "w") as truth:
        truth.write(f"cause\t{pattern}\t{size}\t35\n")
    print("ready", process.pid, flush=True)
    sys.stdin.read()


def feed(numbers):
    for n in numbers:
        note = f"upload started by client {n} " + "with checksum 0123456789abcdef " * (10 + n % 20)
        process.stdin.write(json.dumps({"id": f"transfer-{n}", "note": note}) + "\n")
    print('{"flush": true}', file=process.stdin, flush=True)
    assert process.stdout.readline()
    return anonymous(process)


FILTER = """foreach inputs as $event ({};
    if $event.note then .[$event.id] = $event.note elif $event.id then del(.[$event.id]) else . end;
    if $event.flush then [length, ($regions | length)] else empty end)"""
with open("regions.json", "w") as regions:
    for n in range(14000):
        print(json.dumps(f"region {n} " + "boundary " * 50), file=regions)
process = subprocess.Popen(["jq", "-nc", "--unbuffered", "--slurpfile", "regions", "regions.json", FILTER],
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
before = feed(range(10))
hold(process, r"upload started|\btransfer-", feed(range(10, 55000)) - before)
process.communicate()
