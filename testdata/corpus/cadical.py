# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""CaDiCaL solvers that have searched for a while."""
import os
import subprocess
import sys

DRIVER = r"""
#include "cadical.hpp"
#include <cstdio>
#include <cstdlib>

CaDiCaL::Solver *solvers[6];

int main()
{
    for (auto &solver : solvers) {
        solver = new CaDiCaL::Solver;
        for (int k = 0; k < 1280 * 4; k++)
            solver->add(k % 4 == 3 ? 0 : (1 + rand() % 300) * (rand() % 2 ? 1 : -1));
        solver->limit("conflicts", 200);
        solver->solve();
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
CaDiCaL::Internal::new_clause    24+   CaDiCaL::Clause
CaDiCaL::Solver::Solver          6632  CaDiCaL::Internal
CaDiCaL::Solver::Solver          368   CaDiCaL::External
CaDiCaL::Internal::enlarge_vals  1n    signed char[] | char[]
main                             40    CaDiCaL::Solver
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" cadical && cd source/src && rm cadical.cpp mobical.cpp ccadical.cpp ipasir.cpp'
                   ' && cat [a-d]*.cpp >1.cc && cat [e-l]*.cpp >2.cc && cat [m-z]*.cpp - >3.cc'
                   ' && g++ -g -w -DNBUILD -DNDEBUG ?.cc -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
