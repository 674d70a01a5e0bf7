# A non-recursive Makefile gives each object a simply expanded copy of the whole include list, in OBJECT_FLAGS.
# The rules and file names themselves are innocent.
# needs: make
# run: exec python3 -B "$SRC"
from cause import ask, hold, start, write

CAUSE = r"OBJECT_FLAGS|-Ivendor/module"

objects = " ".join(f"obj/unit{n}.o" for n in range(7000))
includes = " ".join(f"-Ivendor/module{n}/include" for n in range(280))
write("Makefile", f"""OBJECTS := {objects}
INCLUDES := {includes}
all: ; @echo MARK; read line || true
$(OBJECTS): obj/%.o: src/%.c config.h ; cc $(OBJECT_FLAGS) -c $< -o $@
$(info MARK)
$(shell read line)
$(foreach o,$(OBJECTS),$(eval $o: OBJECT_FLAGS := $$(INCLUDES) -DUNIT=$o))
""")
make = start("make", "-r")
before = ask(make, "")
hold(make.pid, CAUSE, ask(make, "\n") - before)
