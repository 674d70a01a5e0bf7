# A zsh job runner records every command with print -s under an "unlimited" HISTSIZE, so the history ring grows.
# An associative array of host keys is innocent.
# needs: zsh
# run: exec python3 -B "$SRC"
from cause import ask, hold, start, write

CAUSE = r"hist_ring|histtab|(?i:history)|rsync --archive"

write("runner.zsh", """HISTSIZE=999999999
typeset -A host_keys
for n in {1..12000}; host_keys[node$n]="ssh-rsa ${(l:300::A:)n}"
print MARK; read
skips=$(print -- --exclude=cache/part{1..40})
for ((n = 0; n < 50000; n++)) print -s "rsync --archive $n/ vault/$n ${skips[1,500 + n % 400]}"
print MARK; read
""")
zsh = start("zsh", "-f", "-i", "+m", "runner.zsh", start_new_session=True)
before = ask(zsh, "")
hold(zsh.pid, CAUSE, ask(zsh, "\n") - before)
