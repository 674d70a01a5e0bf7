# needs: elfutils duktape-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Debian's Duktape 2.7 holding a ticket tracker: objects, arrays, strings, closures, buffers and coroutines."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "duktape.h"

duk_context *engine;

int main(int argc, char **argv)
{
    engine = duk_create_heap_default();
    duk_eval_string_noresult(engine, argv[argc - 1]);
    duk_gc(engine, 0);
    return getchar() != EOF;
}
"""

SCRIPT = """
function Ticket(i) {
    this.title = "ticket number " + i;
    this.labels = [];
    for (var k = 0; k < i % 5; k++) this.labels.push("label-" + (i * k) % 700);
    if (i % 4 == 0) this.body = new Array(3 + i % 20).join("It fails on day " + i + ". ");
}
function counter(ticket) { var seen = 0; return function () { return ticket.title + ++seen; }; }
var tickets = [], byTitle = {}, filters = [], files = [], workers = [];
for (var i = 0; i < 5000; i++) {
    var t = tickets[i] = new Ticket(i);
    byTitle[t.title] = t;
    if (i % 3 == 0) t.onView = counter(t);
    if (i % 9 == 0) t.describe = Object.prototype.toString.bind(t, i, t.title);
    if (i % 16 == 0) t.due = new Date(i * 864e5);
    if (i % 25 == 0) t.guarded = new Proxy(t, {});
}
for (i = 0; i < 600; i++) {
    filters[i] = new Function("t", "return t.labels.length > " + i % 5 + " && /label-" + i + "$/.test(t.labels[0])");
    files[i] = new Uint8Array(40 + i % 200);
    for (var k = 0; k < files[i].length; k++) files[i][k] = i * k * 31 + k;
}
for (i = 0; i < 150; i++) {
    workers[i] = new Duktape.Thread(function (t) { for (;;) t = Duktape.Thread.yield(t.title); });
    Duktape.Thread.resume(workers[i], tickets[i]);
}
"""

LABELS = r"""
duk__strtable_alloc_hstring                          33+   struct duk_hstring
duk_hobject_alloc(_unchecked)?                       56    struct duk_hobject
duk_harray_alloc                                     64    struct duk_harray
duk_hcompfunc_alloc                                  104   struct duk_hcompfunc
duk_hnatfunc_alloc                                   72    struct duk_hnatfunc
duk_hboundfunc_alloc                                 104   struct duk_hboundfunc
duk_hdecenv_alloc                                    80    struct duk_hdecenv
duk_hobjenv_alloc                                    72    struct duk_hobjenv
duk_hbufobj_alloc                                    88    struct duk_hbufobj
duk_hproxy_alloc                                     72    struct duk_hproxy
duk_hthread_alloc_unchecked                          576   struct duk_hthread
duk_hbuffer_alloc                                    32+   struct duk_hbuffer_fixed | struct duk_hbuffer
duk__hthread_activation_alloc_slow                   96    struct duk_activation
duk__hthread_catcher_alloc_slow                      40    struct duk_catcher
duk__resize_valstack|duk_bi_function_prototype_bind  16n   struct duk_tval_struct[]
duk__strtable_grow_inplace                           8n    struct duk_hstring *[]
duk_heap_alloc                                       5760  struct duk_heap
# Values, keys, flags and array items in one block, which the source declares as bytes: any of these is accepted.
duk_hobject_realloc_props                            8n    union duk_propvalue[] | struct duk_tval_struct[] | struct duk_hstring *[] | unsigned char[] | duk_uint8_t[] | uint8_t[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('cc -g -O2 -xc - $(dpkg -L duktape-dev | grep duktape.c$) -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], SCRIPT], LABELS, wrappers=r"duk_default_\w+|duk__?heap_mem_\w+|duk__hobject_alloc_init")
