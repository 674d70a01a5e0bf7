# A generator writes the full include list on each build edge, and ninja keeps an expanded copy in each edge's scope.
# The nodes and edges of the graph are innocent.
# needs: ninja-build
# run: exec python3 -B "$SRC"
from cause import ask, hold, start, write

CAUSE = r"BindingEnv|bindings_|-isystem sysroot"


def load(flags):
    edges = "".join(f"build o/{n}.o: cc s/{n}.c\n  includes = {flags}\n" for n in range(9000))
    common = " ".join(f"-isystem sysroot/pkg{n}/include" for n in range(170))
    write("build.ninja", f"common = {common}\nrule cc\n  command = cc $includes -c $in -o $out\n"
          "rule wait\n  command = printf 'MA%s\\n' RK; read line || true\n  description = waiting\n  pool = console\n"
          + edges + "build prompt: wait\n")
    process = start("ninja", "prompt")
    return process, ask(process, "")


small, before = load("-I.")
small.communicate("\n")
ninja, after = load("$common")
hold(ninja.pid, CAUSE, after - before)
