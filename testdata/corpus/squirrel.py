# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""The Squirrel virtual machine holding a game's instances, tables, arrays and closures."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include <cstring>
#include <squirrel.h>

HSQUIRRELVM machine;

int main()
{
    const char *script = R"nut(
        class Unit { name = null; bag = null; on_hit = null; constructor(n) { name = n; bag = []; } }
        ::units <- {}; ::rules <- [];
        for (local i = 0; i < 1500; i++) {
            local unit = Unit("unit number " + i), health = i;
            for (local k = 0; k < i % 4; k++) unit.bag.append({item = "item-" + k * i, weight = k * 0.5});
            if (i % 3 == 0) unit.on_hit = function(damage) { health -= damage; };
            ::units[unit.name] <- unit;
        }
        for (local i = 0; i < 150; i++) ::rules.append(compilestring("local a = " + i + "; return a + units.len()"));
    )nut";
    machine = sq_open(1024);
    sq_compilebuffer(machine, script, std::strlen(script), "game", SQTrue);
    sq_pushroottable(machine);
    return SQ_FAILED(sq_call(machine, 1, SQFalse, SQTrue)) || std::getchar() != EOF;
}
"""

LABELS = r"""
SQTable::AllocNodes              40n   SQTable::_HashNode[]
SQInstance::Create               104+  SQInstance
SQTable::Create                  88    SQTable
SQStringTable::Add               64+   SQString
SQArray::Create                  72    SQArray
sqvector<SQObjectPtr>::_realloc  16n   SQObjectPtr[]
sqvector<long long>::_realloc    8n    long long[] | long long int[]
SQFunctionProto::Create          8+    SQFunctionProto
SQClosure::Create                96+   SQClosure
SQOuter::Create                  88    SQOuter
SQStringTable::AllocNodes        8n    SQString *[]
SQNativeClosure::Create          128+  SQNativeClosure
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" squirrel3 trixie && cd source && g++ -g -w -D_SQ64 -fno-rtti -Iinclude -xc++ - squirrel/*.cpp -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"sq_vm_(m|re)alloc")
