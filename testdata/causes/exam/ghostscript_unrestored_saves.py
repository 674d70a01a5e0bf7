# A print server keeps one Ghostscript (stripped, with exported symbols). Its job wrapper calls save before each job
# and has lost the matching restore. Each job replaces the last one's merge rows in userdict, yet the chain of saves
# keeps the old values from the collector. The address book, loaded once, is healthy. The expectation is
# model-labelled.
# needs: ghostscript
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import subprocess

from cause import hold, resident

CAUSE = (r"(?i:save.(level|chain|state)|chain of saves|alloc_save|alloc_change|vm_save)"
         r"|Dear subscriber|renewal notice|MergeRows")
PROLOGUE = """
/AddressBook 20000 dict def
0 1 19999 { AddressBook exch 60 string dup 0 (12 Harbour Road, Flat B, Northfield) putinterval put } for
/Letter (Dear subscriber, this is your renewal notice for the coming year. Please keep it for your records. ) def
/RunJob {
    save pop
    /MergeRows [ 100 { 1000 string 0 100 900 { 1 index exch Letter putinterval } for } repeat ] def
    newpath 72 72 moveto 200 200 lineto stroke erasepage
} bind def
"""


def run(program):
    printer.stdin.write(f"{program}\n2 vmreclaim (done\\n) print flush\n".encode())
    printer.stdin.flush()
    assert printer.stdout.readline() == b"done\n"


printer = subprocess.Popen(["gs", "-q", "-dSAFER", "-dNOPAUSE", "-dNOPROMPT", "-sDEVICE=nullpage"],
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE)
try:
    run(PROLOGUE + "RunJob")
    before = resident(printer.pid)
    run("450 { RunJob } repeat")
    hold(printer.pid, CAUSE, resident(printer.pid) - before)
finally:
    printer.kill()
    printer.wait()
