# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""json-c holding parsed orders."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "json.h"

json_object *orders[900];

int main(void)
{
    char text[1000];
    for (int i = 0; i < 900; i++) {
        sprintf(text, "{\"id\": %d, \"customer\": \"customer number %d\", \"paid\": %s, \"total\": %d.25, \"lines\":"
                      " [{\"sku\": \"S%d\", \"count\": %d}, \"gift\"]}", i, i, i % 2 ? "true" : "false", i, i, i % 9);
        orders[i] = json_tokener_parse(text);
        if (i % 5 == 0)
            json_object_to_json_string(orders[i]);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
json_object_new;json_object_new_object    48   struct json_object_object
json_object_new;json_object_new_array     48   struct json_object_array
json_object_new;json_object_new_boolean   48   struct json_object_boolean
json_object_new;json_object_new_double    48   struct json_object_double
json_object_new;json_object_new_u?int\d*  56   struct json_object_int
json_object_new;_json_object_new_string   48+  struct json_object_string
lh_table_new@linkhash.c:505               1n   struct lh_table
lh_table_new                              40n  struct lh_entry[]
array_list_new2@arraylist.c:50            32   struct array_list
array_list_\w+                            8n   void *[] | struct json_object *[]
printbuf_new@printbuf.c:40                16   struct printbuf
printbuf_\w+                              1n   char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" json-c && cd source && sed "s/@.*@//" json.h.cmakein >json.h && touch config.h'
                   ' && echo "#define JSON_C_HAVE_INTTYPES_H" >json_config.h && cc -g -w -I. -DSTDC_HEADERS $(printf " -DHAVE_%s"'
                   ' LIMITS_H STDARG_H STRDUP STRNCASECMP SNPRINTF VASPRINTF VSNPRINTF UNISTD_H FCNTL_H SYS_STAT_H STRINGS_H STDLIB_H'
                   ' DECL_INFINITY DECL_NAN DECL_ISNAN DECL_ISINF STRTOLL STRTOULL) -D_GNU_SOURCE -DSIZEOF_SSIZE_T=8'
                   ' -DSIZEOF_INT=4 -DSIZEOF_LONG=8 -DSIZEOF_SIZE_T=8 -DSIZEOF_LONG_LONG=8 -DSIZEOF_INT64_T=8 -xc - *.c -lm'
                   ' -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
