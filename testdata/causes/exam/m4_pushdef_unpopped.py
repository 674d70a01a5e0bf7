# An m4 template does pushdef for each stanza and forgets popdef, so every shadowed definition stays in the table.
# The ordinary macros are innocent.
# needs: m4
# run: exec python3 -B "$SRC"
from cause import ask, hold, start

CAUSE = r"current_stanza|pushdef|virtual host"

m4 = start("m4", "-i", "-H", "65537")
before = ask(m4, "".join(f"define(`port_{n}', `listen {n} {'opt ' * 30}')dnl\n" for n in range(15000)) + "MARK\n")
script = f"define(`stanza', `pushdef(`current_stanza', `virtual host $1 {'allow-from-the-office;' * 100}')')dnl\n"
hold(m4.pid, CAUSE, ask(m4, script + "".join(f"stanza({n})dnl\n" for n in range(18000)) + "MARK\n") - before)
