# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""LibYAML holding loaded documents."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "yaml.h"

yaml_document_t documents[300];

int main(void)
{
    char text[1000];
    for (int i = 0; i < 300; i++) {
        yaml_parser_t parser;
        int n = sprintf(text, "%%YAML 1.1\n%%TAG !e! tag:example.org,2000:\n---\nname: job-%d\nsteps:\n", i);
        for (int k = 0; k <= i % 5; k++)
            n += sprintf(text + n, "  - {run: make target%d, retries: %d, on: [push, tag]}\n", k, k);
        yaml_parser_initialize(&parser);
        yaml_parser_set_input_string(&parser, (unsigned char *)text, n);
        yaml_parser_load(&parser, &documents[i]);
        yaml_parser_delete(&parser);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
yaml_stack_extend|yaml_parser_load       96n  struct yaml_node_s[]
yaml_parser_load_mapping                 8n   struct yaml_node_pair_s[]
yaml_parser_load_sequence                4n   int[]
yaml_parser_scan_\w+|yaml_string_extend  1n   unsigned char[] | char[]
(__GI_)?_*strdup                         1n   unsigned char[] | char[]
yaml_parser_process_directives           8    struct yaml_version_directive_s
yaml_parser_process_directives           16n  struct yaml_tag_directive_s[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" libyaml && cd source && cc -g -O1 -w -Iinclude -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=2'
                   ' -DYAML_VERSION_PATCH=5 -DYAML_VERSION_STRING=0 -xc - src/api.c src/reader.c src/scanner.c src/parser.c'
                   ' src/loader.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"yaml_(m|re)alloc")
