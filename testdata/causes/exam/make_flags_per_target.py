# A non-recursive Makefile gives each object a simply expanded copy of the whole include list, in OBJECT_FLAGS.
# The rules and file names themselves are innocent.
# needs: make
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"OBJECT_FLAGS|-Ivendor/module"


def resident(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def start(*command, **options):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
    atexit.register(process.wait)
    atexit.register(process.kill)
    return process


def ask(process, text):
    """Sends the text, waits for the mark, and returns the resident size."""
    process.stdin.write(text)
    process.stdin.flush()
    for line in process.stdout:
        if "MARK" in line:
            return resident(process.pid)
    sys.exit("the program ended early")


def save(name, text):
    with open(name, "w") as file:
        file.write(text)


def hold(process, size):
    save(os.environ["TRUTH"], f"cause\t{CAUSE}\t{size}\t30\n")
    print("ready", process.pid, flush=True)
    sys.stdin.read()


objects = " ".join(f"obj/unit{n}.o" for n in range(7000))
includes = " ".join(f"-Ivendor/module{n}/include" for n in range(280))
save("Makefile", f"""OBJECTS := {objects}
INCLUDES := {includes}
all: ; @echo MARK; read line || true
$(OBJECTS): obj/%.o: src/%.c config.h ; cc $(OBJECT_FLAGS) -c $< -o $@
$(info MARK)
$(shell read line)
$(foreach o,$(OBJECTS),$(eval $o: OBJECT_FLAGS := $$(INCLUDES) -DUNIT=$o))
""")
make = start("make", "-r")
before = ask(make, "")
hold(make, ask(make, "\n") - before)
