# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Clipper with polygons added, and the tree of their union."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>

using namespace ClipperLib;
Clipper clipper;
ClipperOffset outlines;
PolyTree tree;

int main()
{
    for (cInt i = 0; i < 1000; i++) {
        cInt x = i % 40 * 100, y = i / 40 * 100;
        Path path{{x, y}, {x + 60 + i % 70, y + 5}, {x + 70, y + 80}};
        if (i % 2)
            path.push_back({x + 3, y + 60});
        clipper.AddPath(path, ptSubject, true);
        outlines.AddPath(path, jtRound, etClosedPolygon);
    }
    clipper.Execute(ctUnion, tree, pftNonZero);
    return std::getchar() != EOF;
}
"""

LABELS = r"""
ClipperLib::ClipperBase::AddPath         136n  ClipperLib::TEdge[]
ClipperLib::\w+::(AddPath|BuildResult2)  80    ClipperLib::PolyNode
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" libpolyclipping && cd source/cpp && cat clipper.cpp - | g++ -g -w -I. -xc++ -'
                   ' -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
