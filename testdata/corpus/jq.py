# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""jq's values: parsed documents of a log."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "jv.h"

jv records;

int main(void)
{
    char text[1000];
    records = jv_array();
    for (int i = 0; i < 1200; i++) {
        sprintf(text, "{\"level\": \"info\", \"message\": \"request %d was served in %d ms\", \"hops\": [%d, \"edge\"],"
                      " \"peer\": {\"port\": %d}}", i, i % 70, i, i);
        records = jv_array_append(records, jv_parse(text));
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
jvp_object_new    8+      jvp_object
jvp_array_alloc   16+16n  jvp_array
jvp_string_alloc  17+     jvp_string
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" jq && cd source/src && cc -g -O1 -w -DIEEE_8087 -D_GNU_SOURCE -I. -xc - jv.c jv_alloc.c jv_aux.c jv_dtoa.c'
                   ' jv_parse.c jv_print.c jv_unicode.c util.c -ffunction-sections -Wl,--gc-sections -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"jv_mem_\w+")
