# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""muParser holding the formulas of a spreadsheet."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include "muParser.h"

std::vector<std::unique_ptr<mu::Parser>> formulas;
double inputs[2];

int main()
{
    for (int i = 0; i < 150; i++) {
        formulas.emplace_back(new mu::Parser);
        mu::Parser &formula = *formulas.back();
        formula.DefineVar("width", &inputs[0]);
        formula.DefineVar("height_of_the_room", &inputs[1]);
        formula.SetExpr("sin(width) * " + std::to_string(i) + " + max(height_of_the_room, 2.5) / (1 + width^2)");
        formula.Eval();
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
main                              600  mu::Parser
mu::ParserBase::InitTokenReader   400  mu::ParserTokenReader
.*new_allocator<int>::allocate    512  int[] | std::deque<int> block
.*new_allocator<int\*>::allocate  8n   int *[] | std::deque<int> map
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" muparser && cd source && rm src/*DLL.cpp src/*Test.cpp src/*Int.cpp'
                   ' && cat src/*.cpp - | g++ -g -w -Iinclude -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
