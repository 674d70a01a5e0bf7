# Graphviz's gvpr (stripped) answers how many hosts are connected to a host with compOf(), which adds a subgraph
# _cc_N to the network on every call. The script never deletes them. The network itself is the decoy.
# needs: graphviz
# run: exec python3 -B "$SRC"
"""The size is the growth of resident memory over the queries."""
from cause import ask, hold, resident, start, write

CAUSE = r"_cc_\d*|compOf|(?i:subgraph|agsubg|agsubnode|subnode|subedge)|Ag_subnode"
PROGRAM = r"""
BEG_G {
    string line, host;
    graph_t segment;
    while ((line = readL(0)) != "") {
        sscanf(line, "%s", &host);
        segment = compOf($G, isNode($G, host));
        printf(2, "MARK %s reaches %d hosts\n", host, nNodes(segment));
    }
}
"""
SITES, HOSTS = 12, 900

write("reach.g", PROGRAM)
links = (f"site{site}_host{n // 6} -- site{site}_host{n};\n" for site in range(SITES) for n in range(1, HOSTS))
write("network.dot", "graph network {\n" + "".join(links) + "}\n")
gvpr = start("sh", "-c", "exec gvpr -f reach.g network.dot 2>&1")
before = ask(gvpr, "site0_host0\n")
for query in range(520):
    ask(gvpr, f"site{query % SITES}_host{query * 31 % HOSTS}\n")
hold(gvpr.pid, CAUSE, resident(gvpr.pid) - before)
