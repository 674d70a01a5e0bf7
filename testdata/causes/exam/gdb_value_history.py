# A monitoring script polls a buffer with gdb's print instead of output, so the value history keeps every copy.
# Its user-defined commands are innocent.
# needs: gdb
# run: exec python3 -B "$SRC"
from cause import ask, hold, start, write

CAUSE = r"(?i:value.?history)|telemetry frame"

gdb = start("gdb", "-nx", "-q")
commands = "".join(f"define show{n}\noutput {n} + $arg0\necho done\nend\n" for n in range(500))
write("setup.gdb", commands + f'set print elements 4\nset $frame = "telemetry frame 1 {"abcdefgh" * 4000}"\n')
write("poll.gdb", "set $n = 0\nwhile $n++ < 1600\nprint $frame\nend\n")
before = ask(gdb, "source setup.gdb\necho MARK\\n\n")
hold(gdb.pid, CAUSE, ask(gdb, "source poll.gdb\necho MARK\\n\n") - before)
