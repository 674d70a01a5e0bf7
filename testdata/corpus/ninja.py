# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Ninja holding the graph of a build."""
import os
import subprocess
import sys

DRIVER = r"""
#include "manifest_parser.h"
#include "state.h"

int main()
{
    std::string text = "flags = -O2 -Wall -Iinclude/of/the/project\n", error;
    for (int i = 0; i < 1500; i++) {
        std::string n = std::to_string(i), rule = "compile" + std::to_string(i / 20);
        if (i % 20 == 0)
            text += "rule " + rule + "\n  command = cc $flags -c $in -o $out\n  description = Compiling $out\n";
        text += "build objects/module" + n + ".o: " + rule + " sources/module" + n + ".c | h" + std::to_string(i % 70);
        text += i % 3 ? "\n" : "\n  flags = $flags -DMODULE=" + n + "\n";
    }
    State state;
    ManifestParser(&state, nullptr).ParseTest(text, &error);
    return getchar() != EOF;
}
"""

LABELS = r"""
State::AddEdge             136  Edge
State::GetNode             120  Node
ManifestParser::ParseEdge  112  BindingEnv
ManifestParser::ParseRule  80   Rule
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" ninja-build && cd source/src && cat manifest_parser.cc parser.cc lexer.cc state.cc'
                   ' eval_env.cc graph.cc util.cc metrics.cc version.cc edit_distance.cc - | g++ -g -w -I. -xc++ -'
                   ' -ffunction-sections -Wl,--gc-sections -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
