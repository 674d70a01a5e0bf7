# A sed filter gathers a record in its hold space until an END line, which the producer spells in lower case.
# The hold space becomes the whole stream. The compiled redaction rules are innocent.
# needs: sed
# run: exec python3 -B "$SRC"
from cause import ask, hold, start, write

CAUSE = r"hold space|BEGIN batch"

rules = "".join(f"s/secret{n}=[a-z]*[0-9]\\+/hidden/\n" for n in range(300))
write("join.sed", "/^MARK/{p;d}\n/^BEGIN/{h;d}\n/^END/!{H;d}\nx\n" + rules + "p\n")
sed = start("stdbuf", "-oL", "sed", "-n", "-f", "join.sed")
before = ask(sed, "MARK\n")
rows = "".join(f"row {n} {'field,' * 80}\n" if n % 50 else "end\n" for n in range(100000))
hold(sed.pid, CAUSE, ask(sed, "BEGIN batch 1\n" + rows + "MARK\n") - before)
