# A CMake script memoises the transitive sources of each component in a global property, a full copy each time.
# The variables that describe the components are innocent.
# needs: cmake
# run: exec python3 -B "$SRC"
import os

from cause import ask, hold, start, write

CAUSE = r"(?i:PropertyMap)|TRANSITIVE_SOURCES|generated/protocol"

write("scan.cmake", """foreach(n RANGE 15000)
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
hold(cmake.pid, CAUSE, ask(cmake, "") - before)
