# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Graphviz's graph library holding a network with attributes and clusters."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "cgraph.h"

Agraph_t *network;

int main(void)
{
    char name[40];
    Agnode_t *nodes[1500];
    network = agopen("network", Agdirected, NULL);
    agattr(network, AGNODE, "label", "");
    agattr(network, AGEDGE, "weight", "1");
    for (int i = 0; i < 1500; i++) {
        sprintf(name, "host-%d.example.org", i);
        agset(nodes[i] = agnode(network, name, 1), "label", name + 5);
        for (int k = 1; k <= i % 3; k++)
            agedge(network, nodes[i], nodes[i * k / 3], NULL, 1);
        sprintf(name, "cluster_%d", i % 40);
        agsubnode(agsubg(network, name, 1), nodes[i], 1);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
newedge           128  struct Agedgepair_s
newnode           104  struct Agnode_s
installnode       72   struct Agsubnode_s
agstrdup          32+  struct refstr_t
agbindrec         32   struct Agattr_s
agbindrec         40   struct Agdatadict_s
agmakeattrs       8n   char *[]
localsubg|agopen  112  struct Agraph_s
dtopen            72   struct _dt_s
dtopen            40   struct _dtdata_s
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" graphviz && cd source/lib && echo \'#define PACKAGE_VERSION "0"\' >config.h && cc -g -w -I. -Icdt -Icgraph -xc - cdt/dt*.c'
                   ' $(cd cgraph; ls agerror.c apply.c attr.c edge.c flatten.c graph.c id.c imap.c io.c mem.c node.c obj.c pend.c'
                   ' rec.c refstr.c subg.c utils.c | sed s,^,cgraph/,) -ffunction-sections -Wl,--gc-sections -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"memalloc|agalloc|agdictobjmem|memresize|agrealloc")
