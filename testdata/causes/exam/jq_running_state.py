# A streaming jq filter (stripped) pairs the start and end events of uploads in the state of its foreach, and never
# deletes a start that has no end. The table of regions that it was given is smaller and fixed.
# needs: jq
# run: exec python3 -B "$SRC"
import json
import subprocess

from cause import hold, resident

CAUSE = r"upload started|\btransfer-"


def feed(numbers):
    for n in numbers:
        note = f"upload started by client {n} " + "with checksum 0123456789abcdef " * (10 + n % 20)
        process.stdin.write(json.dumps({"id": f"transfer-{n}", "note": note}) + "\n")
    print('{"flush": true}', file=process.stdin, flush=True)
    assert process.stdout.readline()
    return resident(process.pid)


FILTER = """foreach inputs as $event ({};
    if $event.note then .[$event.id] = $event.note elif $event.id then del(.[$event.id]) else . end;
    if $event.flush then [length, ($regions | length)] else empty end)"""
with open("regions.json", "w") as regions:
    for n in range(14000):
        print(json.dumps(f"region {n} " + "boundary " * 50), file=regions)
process = subprocess.Popen(["jq", "-nc", "--unbuffered", "--slurpfile", "regions", "regions.json", FILTER],
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
before = feed(range(10))
hold(process.pid, CAUSE, feed(range(10, 55000)) - before, percent=35)
process.communicate()
