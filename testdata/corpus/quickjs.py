# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""QuickJS holding orders, closures and compiled rules."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include "quickjs.h"

JSContext *context;

int main(int argc, char **argv)
{
    context = JS_NewContext(JS_NewRuntime());
    JS_Eval(context, argv[argc - 1], strlen(argv[argc - 1]), "orders.js", 0);
    return getchar() != EOF;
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
JS_NewObjectFromShape                           72   struct JSObject
js_alloc_string_rt                              16+  struct JSString
JS_NewObjectFromShape|add_property              16n  struct JSProperty[]
resize_properties@quickjs.c:4785                16n  struct JSProperty[]
expand_fast_array                               16n  struct JSValue[]
get_var_ref                                     56   struct JSVarRef
js_create_function@quickjs.c:33678              96+  struct JSFunctionBytecode
js_create_function@quickjs.c:33738              1n   unsigned char[]
resize_properties|js_new_shape2|js_clone_shape  64+  struct JSShape
js_strndup                                      1n   char[]
__JS_NewAtom@quickjs.c:2662                     8n   struct JSString *[]
js_closure2                                     8n   struct JSVarRef *[]
JS_ResizeAtomHash                               4n   unsigned int[]
JS_NewClass1                                    40n  struct JSClass[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" quickjs trixie && cd source && cc -g -w -D_GNU_SOURCE -DCONFIG_VERSION=\\"1\\" -I.'
                   ' -xc - quickjs.c cutils.c libregexp.c libunicode.c $(ls dtoa.c libbf.c) -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], SCRIPT], LABELS,
               wrappers=r"js_(def_)?(mallocz?|realloc2?)(_rt)?|js_realloc_array|js_resize_array")
