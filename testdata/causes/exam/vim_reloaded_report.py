# Vim (stripped) shows a report that a script regenerates. Each refresh replaces all the lines, so the undo tree
# keeps a copy of every older report. A word list in a variable is the decoy.
# needs: vim
# run: exec python3 -B "$SRC"
"""The size is the growth of anonymous memory over the refreshes."""
import os
import subprocess
import sys

from cause import hold, resident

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


def execute(command):
    editor.stdin.write(f"{command}\ncall writefile(['done'], 'answers')\n")
    editor.stdin.flush()
    with open("answers") as answers:
        answers.read()
    return resident(editor.pid)


with open("report.vim", "w") as script:
    script.write(SCRIPT)
os.mkfifo("answers")
editor = subprocess.Popen(["vim.basic", "-u", "NONE", "-i", "NONE", "-N", "-n", "-es", "-S", "report.vim"],
                          stdin=subprocess.PIPE, stdout=sys.stderr, text=True)
try:
    before = execute("call Refresh(0)")
    hold(editor.pid, CAUSE, execute("call map(range(1, 170), 'Refresh(v:val)')") - before, percent=25)
finally:
    editor.kill()
    editor.wait()
