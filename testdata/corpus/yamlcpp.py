# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""yaml-cpp holding deployment files."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include <yaml-cpp/yaml.h>

std::map<std::string, YAML::Node> deployments;

int main()
{
    char text[1000];
    for (int i = 0; i < 200; i++) {
        std::sprintf(text, "name: service-%d\nimage: registry.example.org/team/service:%d\nports: [80, %d]\n"
                           "env:\n  - {name: A_LONG_NAME_OF_A_VARIABLE, value: %d}\n  - {name: B}\n", i, i, i, i);
        deployments["deployments/service-" + std::to_string(i)] = YAML::Load(text);
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
.*::node_ref::node_ref                         176  YAML::detail::node_data
.*::memory::create_node                        72   YAML::detail::node
.*::node::node                                 16   YAML::detail::node_ref
.*::memory_holder::memory_holder               48   YAML::detail::memory
YAML::NodeBuilder::NodeBuilder                 16   YAML::detail::memory_holder
.*::__shared_count<YAML::detail::node_data\*>  24   std::...node_data...
.*::__shared_count<YAML::detail::node_ref\*>   24   std::...node_ref...
.*::__shared_count<YAML::detail::node\*>       24   std::...node...
.*::__shared_count<YAML::detail::memory\w*\*>  24   std::...memory...
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" yaml-cpp && cd source && cat src/*.cpp - | g++ -g -w -Iinclude -Isrc -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
