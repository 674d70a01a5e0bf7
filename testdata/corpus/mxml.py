# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Mini-XML holding parsed feeds."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "mxml.h"

struct feed { struct feed *next; void *tree; } *feeds;

int main(void)
{
    char text[4000];
    for (int i = 0; i < 300; i++) {
        int n = sprintf(text, "<?xml version='1.0'?><feed id='%d' lang='en'>", i);
        for (int k = 0; k < 1 + i % 5; k++)
            n += sprintf(text + n, "<entry href='https://example.org/%d/%d'>Story number %d</entry>", i, k, k);
        sprintf(text + n, "</feed>");
        struct feed *feed = malloc(sizeof *feed);
        *feed = (struct feed){feeds, mxmlLoadString(NULL, text, i % 2 ? MXML_OPAQUE_CALLBACK : MXML_TEXT_CALLBACK)};
        feeds = feed;
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
mxml_new       88   struct _mxml_node_s
mxml_set_attr  16n  struct _mxml_attr_s[]
main           16   struct feed
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" mxml && cd source && sed "s/^#undef \\(HAVE_[A-Z_]*\\(DUP\\|PRINTF\\|PTHREAD_H\\)\\)/#define \\1 1/" config.h.in'
                   ' >config.h && cc -g -O1 -w -D_GNU_SOURCE -I. -xc - mxml-*.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
