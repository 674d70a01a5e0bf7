# needs: elfutils libc6-dbg
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""glibc's regular expressions, with the states that matching has built, and a tree of tsearch()."""
import os
import subprocess
import sys

DRIVER = r"""
#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

regex_t filters[200];
void *seen;

int main(void)
{
    char text[100];
    regmatch_t groups[4];
    for (int i = 0; i < 200; i++) {
        sprintf(text, "^(error|warning) +%d: ([a-z_]+)\\.c:[0-9]{1,4}$", i);
        regcomp(&filters[i], text, REG_EXTENDED);
        sprintf(text, "warning %d: main_loop.c:120", i);
        regexec(&filters[i], text, 4, groups, 0);
        tsearch(strdup(text), &seen, (__compar_fn_t)strcmp);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
build_trtable                           8n   struct re_dfastate_t *[]
create_c._newstate                      88   struct re_dfastate_t
create_cd_newstate                      16   re_node_set
init_dfa@regcomp.c:866                  16n  struct re_state_table_entry[]
init_dfa@regcomp.c:859                  16n  re_token_t[]
analyze@regcomp.c:(117[12]|1213)        16n  re_node_set[]
analyze@regcomp.c:1169|re_node_set_\w+  4n   int[]
register_state                          8n   struct re_dfastate_t *[]
__GI___regcomp                          256  char[]
re_compile_internal                     224  struct re_dfa_t
parse_bracket_exp                       32   unsigned long[]
__GI___tsearch                          24   struct node_t
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('cc -g -O2 -xc - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
