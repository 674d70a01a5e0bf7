# Vim (stripped) shows a report that a script regenerates. Each refresh replaces all the lines, so the undo tree
# keeps a copy of every older report. A word list in a variable is the decoy.
# needs: vim
# run: exec python3 -B "$SRC"
"""The size is the growth of anonymous memory over the refreshes."""
import os
import subprocess
import sys

CAUSE = r"(?i:\bundo)|u_header|u_entry|u_save|pipeline stage"
SCRIPT = """
set undolevels=1000
let g:words = map(range(40000), '"completion_" . v:val')
function Refresh(round)
  %delete _
  let format = 'pipeline stage %04d of run %d: %s'
  call setline(1, map(range(2000), {n -> printf(format, n, a:round, repeat('ok ', 10 + n % 50))}))
  let &undolevels = &undolevels
endfunction
"""


def anonymous_bytes(pid):
    with open(f"/proc/{pid}/status") as status:
        return 1024 * int(status.read().split("RssAnon:")[1].split()[0])


def report(pid, size):
    with open(os.environ["TRUTH"], "w") as truth:
        print("cause", CAUSE, size, 25, sep="\t", file=truth)
    print("ready", pid, flush=True)
    sys.stdin.read()


def execute(command):
    editor.stdin.write(f"{command}\ncall writefile(['done'], 'answers')\n")
    editor.stdin.flush()
    with open("answers") as answers:
        answers.read()
    return anonymous_bytes(editor.pid)


with open("report.vim", "w") as script:
    script.write(SCRIPT)
os.mkfifo("answers")
editor = subprocess.Popen(["vim.basic", "-u", "NONE", "-i", "NONE", "-N", "-n", "-es", "-S", "report.vim"],
                          stdin=subprocess.PIPE, stdout=sys.stderr, text=True)
try:
    before = execute("call Refresh(0)")
    report(editor.pid, execute("call map(range(1, 170), 'Refresh(v:val)')") - before)
finally:
    editor.kill()
    editor.wait()
