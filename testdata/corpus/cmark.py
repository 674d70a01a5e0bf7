# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""cmark holding the syntax trees of a wiki's pages."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "cmark.h"

struct page { int id; cmark_node *tree; } pages[400];

int main(void)
{
    char text[2000];
    for (int i = 0; i < 400; i++) {
        int n = sprintf(text, "# Page %d\n\nSome *stressed* words, `code %d` and [a link](/wiki/%d \"its title\").\n\n"
                              "```sh\nmake -j%d\n```\n\n> quoted\n> twice\n\n", i, i, i, i);
        for (int k = 0; k < i % 6; k++)
            n += sprintf(text + n, "- point **%d** of the list\n", k);
        pages[i] = (struct page){i, cmark_parse_document(text, n, 0)};
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
make_(literal|block|simple)  112  struct cmark_node
make_str|cmark_strbuf_grow   1n   unsigned char[] | char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" cmark && cd source/src && rm main.c && echo "#define CMARK_EXPORT" >cmark_export.h'
                   ' && sed "s/cmakedefine/define/" config.h.in >config.h && sed "s/@[A-Z_]*@/0/g" cmark_version.h.in'
                   ' >cmark_version.h && cc -g -w -I. -xc - *.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"x(c|re)alloc")
