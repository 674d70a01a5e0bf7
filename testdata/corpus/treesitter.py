# needs: elfutils
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Tree-sitter 0.25 as an editor uses it: 300 open files, each with a syntax tree, and some with a parser and a query."""
import json
import os
import random
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_json(void);

struct buffer { char *text; TSTree *tree; TSParser *parser; TSQuery *highlights; } buffers[300];

int main(void)
{
    static const char query[] = "(pair key: (string) @key value: (_) @value) (number) @number"
                                " ((string_content) @link (#match? @link \"^http\")) [(true) (false) (null)] @constant";
    static char text[1 << 14];
    uint32_t offset;
    TSQueryError error;

    for (struct buffer *b = buffers; scanf("%16383[^\f]%*c", text) == 1; b++) {
        TSParser *parser = ts_parser_new();
        ts_parser_set_language(parser, tree_sitter_json());
        b->text = strdup(text);
        b->tree = ts_parser_parse_string(parser, NULL, text, strlen(text));
        if ((b - buffers) % 3) {
            ts_parser_delete(parser);
        } else {
            b->parser = parser;
            b->highlights = ts_query_new(tree_sitter_json(), query, strlen(query), &offset, &error);
        }
    }
}
"""

LABELS = r"""
# An inner node is its children and then its own data, which is what others point at: either name is accepted.
stack__iter|ts_subtree_new_node                           80+8n  SubtreeHeapData | Subtree[]
ts_subtree_pool_allocate                                  80     SubtreeHeapData
ts_subtree_(pool_new|release)|ts_parser__balance_subtree  8n     MutableSubtree[]
ts_tree_new@tree.c:13                                     32     struct TSTree
ts_tree_new|ts_lexer_set_included_ranges                  24n    struct TSRange[]
ts_parser_new                                             1512   struct TSParser
ts_parser_new                                             16n    ReduceAction[]
stack_node_new                                            232    struct StackNode
ts_stack_new@stack.c:422                                  80     struct Stack
ts_stack_new@stack.c:428                                  48n    StackHead[]
ts_stack_new@stack.c:429                                  24n    StackSlice[]
ts_stack_new@stack.c:430                                  32n    StackIterator[]
ts_stack_new@stack.c:431                                  8n     struct StackNode *[]
ts_query_new@query.c:2793                                 224    struct TSQuery
ts_query_new@query.c:2810                                 2n     TSFieldId[] | uint16_t[] | unsigned short[] | short unsigned int[]
ts_query_new@query.c:2819                                 28n    QueryPattern[]
ts_query_new@query.c:2845                                 16n    CaptureQuantifiers[]
ts_query__parse_pattern@query.c:2205                      8n     StepOffset[]
ts_query__parse_pattern@query.c:2399                      20n    QueryStep[]
ts_query__parse_predicate                                 8n     struct TSQueryPredicateStep[]
ts_query__pattern_map_insert                              6n     PatternEntry[]
symbol_table_insert_name@query.c:807                      1n     char[]
symbol_table_insert_name@query.c:810                      8n     Slice[]
capture_quantifiers_add_\w+                               1n     uint8_t[] | unsigned char[]
"""


def file(i):
    pick = random.Random(i)
    tasks = [{"label": f"build {k}", "args": [f"-j{n}" for n in range(pick.randrange(3))], "timeout": pick.randrange(99),
              "detail": "Runs the compiler. " * pick.randrange(20)} for k in range(pick.randrange(1, 6))]
    return json.dumps({"version": i, "quiet": i % 2 == 0, "tasks": tasks}, indent=2) + "\f"


if sys.argv[1:] == ["install"]:
    subprocess.run("npm pack --silent tree-sitter@0.25.1 tree-sitter-json@0.24.8"  # for the C sources inside them
                   " && tar xzf tree-sitter-0*.tgz --strip-components=3 package/vendor/tree-sitter/lib"
                   " && tar xzf tree-sitter-json*.tgz --strip-components=1 package/src"
                   ' && cc -g -O2 -Ilib/include -Ilib/src -xc - lib/src/lib.c src/parser.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS, feed="".join(map(file, range(300))),
               wrappers=r"ts_(m|c|re)alloc_default|_array__\w+")
