# A jq filter over an endless stream appends each message to its "recent" list and never trims it.
# The table of depots that it also carries is innocent.
# needs: jq
# run: exec python3 -B "$SRC"
from cause import ask, hold, start

CAUSE = r"parcel scanned"

FILTER = """foreach inputs as $e ([[], {}];
  if $e.note then .[0] += [$e.note] elif $e.depot then .[1][$e.depot] = $e.city else . end;
  if $e.mark then "MARK" else empty end)"""
jq = start("jq", "-n", "--unbuffered", FILTER)
END = '{"mark":1}\n'
before = ask(jq, "".join(f'{{"depot":"depot-{n}","city":"town {n} {"w" * 3000}"}}\n' for n in range(1200)) + END)
notes = (f'{{"note":"parcel scanned {n} {"belt gate lane " * (600 + n % 500)}"}}\n' for n in range(3600))
hold(jq.pid, CAUSE, ask(jq, "".join(notes) + END) - before)
