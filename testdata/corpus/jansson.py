# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Jansson holding parsed API responses."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "jansson.h"

json_t *responses;

int main(void)
{
    char text[1000];
    responses = json_array();
    for (int i = 0; i < 1200; i++) {
        sprintf(text, "{\"id\": %d, \"login\": \"user-%d\", \"score\": %d.25, \"admin\": false, \"tags\": [%s],"
                      " \"address\": {\"street\": \"%d Long Station Road\", \"floor\": %d}}",
                i, i, i % 90, "\"a\", 2, 3.5, \"four\", 5" + (i % 3 ? 0 : 5), i, i % 7);
        json_array_append_new(responses, json_loads(text, 0, NULL));
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
init_pair                   57+  struct hashtable_pair
hashtable_(init|do_rehash)  16n  struct hashtable_bucket[]
json_object                 72   json_object_t
string_create               32   json_string_t
json_integer                24   json_integer_t
json_real                   24   json_real_t
json_array@value.c:424      40   json_array_t
json_array(_grow)?          8n   struct json_t *[]
lex_scan_string             1n   char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" jansson && cd source/src && sed "s/@json_inline@/inline/; s/@.*@/1/"'
                   ' jansson_config.h.in >jansson_config.h && touch jansson_private_config.h'
                   ' && cc -g -O1 -w -DHAVE_STDINT_H -I. -xc - *.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"jsonp_malloc")
