# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Raptor holding parsed RDF statements in a sequence and in a tree."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include "raptor2.h"

raptor_world *world;
raptor_sequence *recent;
raptor_avltree *sorted;

static void keep(void *unused, raptor_statement *statement)
{
    raptor_statement *copy = raptor_statement_copy(statement);
    if (raptor_avltree_size(sorted) > raptor_sequence_size(recent))
        raptor_sequence_push(recent, copy);
    else
        raptor_avltree_add(sorted, copy);
}

int main(void)
{
    char text[300];
    raptor_parser *parser = raptor_new_parser(world = raptor_new_world(), "ntriples");
    recent = raptor_new_sequence(NULL, NULL);
    sorted = raptor_new_avltree((raptor_data_compare_handler)raptor_statement_compare, NULL, 0);
    raptor_parser_set_statement_handler(parser, NULL, keep);
    raptor_parser_parse_start(parser, NULL);
    for (int i = 0; i < 1000; i++) {
        sprintf(text, "<urn:book:%d> <urn:title> \"Title %d\"@en .\n_:b%d <urn:cites> <urn:book:%d> .\n"
                      "_:b%d <urn:pages> \"%d\"^^<urn:integer> .\n", i, i, i, i / 2, i, i);
        raptor_parser_parse_chunk(parser, text, strlen(text), 0);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
raptor_new_term_from_\w+                               56    raptor_term
raptor_new_statement                                   48    raptor_statement
raptor_avltree_sprout                                  40    struct raptor_avltree_node_s
raptor_new_uri_from_counted_string@raptor_uri.c:140    24    struct raptor_uri_s
raptor_sequence_ensure                                 8n    void *[] | ... *[]
raptor_new_(uri|term)_\w+|raptor_ntriples_parse_chunk  1n    unsigned char[] | char[]
raptor_new_parser                                      8744  struct raptor_parser_s
raptor_new_world_internal                              728   struct raptor_world_s
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" raptor2 && cat >main.c && cd source && touch aclocal.m4 configure src/*.in'
                   ' $(find -name Makefile.in) && ./configure --disable-shared --enable-parsers=ntriples --enable-serializers=ntriples'
                   ' --with-www=none --without-xml2-config --without-icu-config CFLAGS="-g -w" && make -C src libraptor2.la'
                   ' && cc -g -w -Isrc ../main.c src/.libs/libraptor2.a $(. src/libraptor2.la; echo $dependency_libs) -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
