# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""MiniSat solvers that have searched for a while."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include <vector>
#include "minisat/core/Solver.h"

std::vector<Minisat::Solver *> solvers;

int main()
{
    for (int i = 0; i < 12; i++) {
        auto solver = solvers.emplace_back(new Minisat::Solver);
        auto literal = [] { return Minisat::mkLit(rand() % 300, rand() % 2); };
        for (int k = 0; k < 300; k++)
            solver->newVar();
        for (int k = 0; k < 1280; k++)
            solver->addClause(literal(), literal(), literal());
        solver->setConfBudget(300);
        solver->solveLimited({});
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
Minisat::vec<(.*)>::capacity                      1n   \1[]
Minisat::RegionAllocator<unsigned int>::capacity  4n   unsigned int[] | uint32_t[]
main                                              712  Minisat::Solver
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" minisat2 && cd source && cat minisat/core/Solver.cc minisat/utils/System.cc -'
                   ' | g++ -g -w -fpermissive -I. -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS, wrappers="xrealloc")
