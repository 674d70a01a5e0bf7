# A Neovim (stripped, with exported symbols) plugin draws a blame hint beside each line at every refresh, as an
# extmark with virtual text, and never clears its namespace. The marks pile up on the same lines. The file's text and
# the plugin's Lua index of words are healthy. The expectation is model-labelled.
# needs: neovim
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import subprocess
import sys

from cause import hold, resident, wait_for, write

CAUSE = r"(?i:extmark|marktree|virt(ual)?.?text|decoration)|Dana Whitfield|committed \d* ?days|tidy the parser"
SCRIPT = """
local lines = {}
words = {}
for n = 1, 30000 do
  lines[n] = ("local value_%d = compute(%d) -- part of the module"):format(n, n)
  words["value_" .. n] = {line = n}
end
vim.api.nvim_buf_set_lines(0, 0, -1, false, lines)
local namespace = vim.api.nvim_create_namespace("blame")
local function refresh()
  for line = 0, 1999 do
    local hint = ("Dana Whitfield, committed %d days ago: tidy the parser and its error messages"):format(line % 400)
    vim.api.nvim_buf_set_extmark(0, namespace, line, 0, {virt_text = {{hint, "Comment"}}})
  end
  collectgarbage()
end
refresh()
io.open("warm", "w"):close()
vim.wait(60000, function() return vim.loop.fs_stat("go") ~= nil end, 20)
for _ = 1, 64 do refresh() end
io.open("grown", "w"):close()
"""

write("blame.lua", SCRIPT)
editor = subprocess.Popen(["nvim", "--clean", "-n", "--headless", "--listen", "./nvim.sock", "-c", "luafile blame.lua"],
                          stdin=subprocess.DEVNULL, stdout=sys.stderr, env={**os.environ, "HOME": os.getcwd()})
try:
    wait_for(lambda: os.path.exists("warm"))
    before = resident(editor.pid)
    write("go", "")
    wait_for(lambda: os.path.exists("grown"))
    hold(editor.pid, CAUSE, resident(editor.pid) - before)
finally:
    editor.kill()
    editor.wait()
