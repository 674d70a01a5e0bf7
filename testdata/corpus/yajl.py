# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""YAJL's trees of parsed events."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "api/yajl_tree.h"

yajl_val events[1200];

int main(void)
{
    char text[500];
    for (int i = 0; i < 2400; i++) {
        sprintf(text, "{\"at\": %d, \"source\": \"sensor-%d\", \"ok\": true, \"values\": [%d.5, null, \"n/a\"%s]}", i,
                i, i, i % 3 ? "" : ", {\"unit\": \"kelvin\"}");
        yajl_tree_free(events[i * 7 % 1200]);
        events[i * 7 % 1200] = yajl_tree_parse(text, NULL, 0);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
value_alloc                        40  struct yajl_val_s
object_add_keyval@yajl_tree.c:167  8n  char *[]
object_add_keyval|array_add_value  8n  struct yajl_val_s *[]
handle_(string|number)             1n  char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" yajl && cd source/src && rm -r yajl yajl_version.c && ln -s api yajl'
                   ' && cc -g -O1 -w -I.'
                   ' -xc - *.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
