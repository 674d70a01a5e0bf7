# A CMake script memoises the transitive sources of each component in a global property, a full copy each time.
# The variables that describe the components are innocent.
# needs: cmake
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"(?i:PropertyMap)|TRANSITIVE_SOURCES|generated/protocol"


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


save("scan.cmake", """foreach(n RANGE 15000)
  set(component_${n}_summary "A component of the product, number ${n}, with its licence and its owner")
endforeach()
execute_process(INPUT_FILE go COMMAND sh -c "echo MARK; read line")
foreach(n RANGE 700)
  string(APPEND closure "generated/protocol${n}/messages_and_services.pb.cc;")
endforeach()
foreach(n RANGE 1400)
  set_property(GLOBAL PROPERTY TRANSITIVE_SOURCES_${n} "${closure}")
endforeach()
execute_process(INPUT_FILE go COMMAND sh -c "echo MARK; read line")
""")
os.mkfifo("go")
go = os.open("go", os.O_RDWR)
cmake = start("cmake", "-P", "scan.cmake")
before = ask(cmake, "")
os.write(go, b"\n")
hold(cmake, ask(cmake, "") - before)
