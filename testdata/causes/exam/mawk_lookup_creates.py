# A mawk (stripped) filter checks each request's token with `if (revoked[$1])` where `$1 in revoked` was meant. The
# lookup creates the element, so the array keeps every token that was ever seen. The table of customers is healthy.
# The expectation is model-labelled.
# needs: mawk
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import hashlib

from cause import ask, hold, start, write

CAUSE = r"revoked|tok_live_|ANODE|(?i:(awk|associative) array)"


def token(n):
    return "tok_live_" + hashlib.sha256(str(n).encode()).hexdigest()


write("customers.txt", "".join(f"cust{n}\tCustomer {n} Trading Company, plan {n % 5}\n" for n in range(15000)))
write("denied.txt", "".join(token(n * 5000) + "\n" for n in range(50)))
write("filter.awk", r"""
BEGIN {
    while ((getline line < "customers.txt") > 0) { split(line, part, "\t"); customer[part[1]] = part[2] }
    while ((getline line < "denied.txt") > 0) revoked[line] = 1
}
$1 == "status" { print "MARK", refused + 0; next }
{ if (revoked[$1]) { refused++; print customer[$2] > "alerts.txt" } }
""")
awk = start("mawk", "-W", "interactive", "-f", "filter.awk")
before = ask(awk, "status\n")
after = ask(awk, "".join(f"{token(n)} cust{n % 15000}\n" for n in range(350000)) + "status\n")
hold(awk.pid, CAUSE, after - before)
