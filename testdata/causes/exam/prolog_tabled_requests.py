# A pricing service in SWI-Prolog (stripped, with exported symbols) tables shipping_quote/4, whose first argument is
# the request's number. No call is ever repeated and no table is abolished, so each request leaves its answer trie in
# the variant table. The tariff facts are healthy. The expectation is model-labelled.
# needs: swi-prolog-core
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import subprocess
import sys

from cause import hold, resident, wait_for, write

CAUSE = r"shipping_quote|(?i:answer.tries|\btrie\b|trie_|tabling|tabled|variant.?table|answer.?table)"
PROGRAM = """
:- dynamic tariff/3.
:- table shipping_quote/4.
shipping_quote(_Request, Zone, Carrier, price(Cents, Days)) :-
    tariff(Zone, Carrier, Base), Cents is Base * 119 // 100, Days is Base mod 7 + 1.
serve(Request) :-
    Zone is Request mod 2000,
    aggregate_all(min(Cents), shipping_quote(Request, Zone, _, price(Cents, _)), _).
mark(File) :- garbage_collect, trim_stacks, open(File, write, Stream), close(Stream), get_char(_).
main :-
    prompt(_, ''),
    forall((between(0, 1999, Zone), between(1, 12, Carrier)),
           (Base is 300 + Zone * Carrier mod 977, assertz(tariff(Zone, Carrier, Base)))),
    serve(0), mark(warm),
    forall(between(1, 16000, Request), serve(Request)),
    mark(grown).
"""

write("quotes.pl", PROGRAM)
service = subprocess.Popen(["swipl", "-q", "-f", "none", "-g", "main", "-t", "halt", "quotes.pl"],
                           stdin=subprocess.PIPE, stdout=sys.stderr, bufsize=0)
try:
    wait_for(lambda: os.path.exists("warm"))
    before = resident(service.pid)
    service.stdin.write(b"\n")
    wait_for(lambda: os.path.exists("grown"))
    hold(service.pid, CAUSE, resident(service.pid) - before)
finally:
    service.kill()
    service.wait()
