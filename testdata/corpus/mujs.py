# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""MuJS holding orders, closures and compiled rules."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "mujs.h"

int main(int argc, char **argv)
{
    js_State *state = js_newstate(NULL, NULL, 0);
    js_dostring(state, argv[argc - 1]);
    js_gc(state, 0);
    getchar();
    js_freestate(state);
}
"""

SCRIPT = """
function Order(i) {
    this.customer = "customer with the number " + i;
    this.lines = [];
    for (var k = 0; k < i % 4; k++) this.lines.push({sku: "sku-" + k * i, price: k + 0.5});
}
function watcher(order) { var calls = 0; return function () { return order.customer + calls++; }; }
var orders = [], byName = {}, rules = [];
for (var i = 0; i < 1200; i++) {
    var order = byName["order-" + i] = orders[i] = new Order(i);
    if (i % 3 == 0) order.watch = watcher(order);
    if (i % 10 == 0) order.placed = new Date(i * 864e5);
}
for (i = 0; i < 200; i++)
    rules.push(new Function("o", "var limit = " + i + "; return o.lines.length > limit ? 'many' : o.customer"));
"""

LABELS = r"""
newproperty         64     struct js_Property
jsV_newobject       104    struct js_Object
jsR_setarrayindex   16n    struct js_Value[]
jsV_newmemstring    9+     struct js_String
jsS_newstringnode   20+    struct js_StringNode
addlocal            8n     char *[]
emitraw             2n     js_Instruction[] | unsigned short[]
newfun              112    struct js_Function
js_newstate         19872  struct js_State
js_newstate         4096   struct js_Value[]
jsR_newenvironment  32     struct js_Environment
js_regcompx         4248   struct Reprog
textinit            1n     char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" mujs && cc -g -Isource -xc - source/one.c -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], SCRIPT], LABELS,
               wrappers=r"js_(defaultalloc|malloc|realloc)")
