# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Discount holding compiled Markdown documents."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include "mkdio.h"

MMIOT *pages[300];

int main(void)
{
    char text[900], *html;
    for (int i = 0; i < 300; i++) {
        sprintf(text, "# Page %d\n\nSome *text* with a [link][%d].\nA second line.\n\n- first\n- second\n\n"
                      "> quoted\n\n    code(%d);\n\n[%d]: /pages/%d \"A title\"\n", i, i, i, i, i);
        mkd_compile(pages[i] = mkd_string(text, strlen(text), 0), 0);
        if (i % 2)
            mkd_document(pages[i], &html);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
addfootnote                                  8000  struct footnote[]
Qchar                                        48n   struct block[]
__mkd_enqueue                                40    struct line
Pp                                           56    struct paragraph
__mkd_new_Document                           136   struct document
__mkd_new_Document                           96    struct mmiot
mkd_compile                                  24    struct footnote_list
__mkd_enqueue|addfootnote|push|mkd_document  1n    char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" discount && cat >main.c && cd source && CC="cc -g -O1" ./configure.sh'
                   ' && make libmarkdown && cc -g -I. ../main.c libmarkdown.a -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
