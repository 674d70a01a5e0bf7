# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Oniguruma holding the compiled patterns of a syntax highlighter."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include "oniguruma.h"

regex_t *patterns[400];
OnigRegion *regions[400];

int main(void)
{
    UChar text[200], line[] = "def handler_7(request): # comment";
    OnigErrorInfo error;
    for (int i = 0; i < 400; i++) {
        int n = sprintf((char *)text, "(?<keyword>def|class)\\s+(?<name>[a-z_]+%d)\\((?<args>[^)]*)\\){1,3}", i);
        onig_new(&patterns[i], text, text + n, 0, ONIG_ENCODING_UTF8, ONIG_SYNTAX_DEFAULT, &error);
        onig_search(patterns[i], line, line + 33, line, line + 33, regions[i] = onig_region_new(), 0);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
ops_resize@regcomp.c:95       1n   Operation[]
ops_resize                    4n   enum OpCode[]
onig_new                      456  struct re_pattern_buffer
name_add                      32   NameEntry
onig_st_insert                32   struct st_table_entry
compile_cclass_node           32   unsigned int[] | Bits[]
onig_st_init_table_with_size  24   struct st_table
onig_st_init_table_with_size  8n   struct st_table_entry *[]
onig_st_insert_strend         16   st_str_end_key
onig_region_resize            4n   int[]
onig_region_new               32   struct re_registers
onigenc_strdup                1n   unsigned char[] | char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run(r'"$HERE/oracle/source" libonig && cd source/src && printf "#define %s\n" "SIZEOF_INT 4" "SIZEOF_LONG 8"'
                   ' "SIZEOF_LONG_LONG 8" "SIZEOF_VOIDP 8" HAVE_ALLOCA_H HAVE_STDINT_H >config.h && cc -g -w -I. -xc -'
                   ' regcomp.c regenc.c regerror.c regexec.c regparse.c regsyntax.c'
                   ' st.c ascii.c utf8.c unicode.c unicode_*_key.c onig_init.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
