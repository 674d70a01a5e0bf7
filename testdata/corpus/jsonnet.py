# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Jsonnet's syntax trees of many files, with their comments."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>

Allocator allocator;
std::vector<AST *> files;

int main()
{
    for (int i = 0; i < 150; i++) {
        std::string n = std::to_string(i), text = "// The settings of service " + n + "\nlocal port = 80" + n + ";\n"
            "{ name: 'service number " + n + "', ports: [port, port + 1], url(path):: 'http://' + self.name + path,\n"
            "  replicas: if port > 8010 then std.max(2, 3) else -1, tags: [t for t in ['a', 'b'] if t != null] }\n";
        auto tokens = jsonnet_lex("services/" + n + ".jsonnet", text.c_str());
        files.push_back(jsonnet_parse(&allocator, tokens));
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
(\w+)\* Allocator::make<.*                1n  \1
Allocator::makeIdentifier                 32  Identifier
std::__new_allocator<char32_t>::allocate  4n  char32_t[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" jsonnet && cd source/core && cat lexer.cpp parser.cpp string_utils.cpp -'
                   ' | g++ -g -w -I. -I../include -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
