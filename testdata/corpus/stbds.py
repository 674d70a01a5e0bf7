# needs: elfutils libstb-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""The arrays and hash maps of stb_ds, holding the index of a search engine."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>

struct posting { int document; float score; };
struct term { char *key; struct posting *value; };
struct field { int key; char *value; };
struct document { char *title; struct field *fields; double rank; };

struct term *terms;
struct document **documents;

int main(void)
{
    char text[60];
    for (int i = 0; i < 1500; i++) {
        struct document *document = calloc(1, sizeof *document);
        sprintf(text, "The title of document %d", i);
        *document = (struct document){strdup(text), NULL, i * 0.25};
        for (int k = 0; k < i % 4; k++)
            hmput(document->fields, k, strdup(text + 4 * k));
        arrput(documents, document);
        struct posting *postings = NULL;
        for (int k = 0; k <= i % 11; k++)
            arrput(postings, ((struct posting){i + k, 1.5f}));
        sprintf(text, "word%d", i);
        shput(terms, strdup(text), postings);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
stbds_make_hash_index                         104+    stbds_hash_index
stbds_arrgrowf;main@<stdin>:26                32+8n   struct posting[]
stbds_arrgrowf;main                           32+8n   struct document *[]
stbds_arrgrowf;stbds_hmput_key@stb_ds.h:1344  32+16n  struct field[]
stbds_arrgrowf                                32+16n  struct term[]
main                                          24      struct document
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('cc -g -xc - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
