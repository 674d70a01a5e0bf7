# needs: elfutils g++ nlohmann-json3-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""JSON for Modern C++ holding parsed events."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include <nlohmann/json.hpp>

std::vector<nlohmann::json> events;

int main()
{
    char text[1000];
    for (int i = 0; i < 1000; i++) {
        std::sprintf(text, R"({"id": %d, "kind": "click", "url": "https://example.org/products/%d", "at": [%d, 2.5],)"
                           R"( "visitor": {"a rather long name of a key": true, "languages": [%s]}})",
                     i, i, i, i % 2 ? R"("en", "de", "fr")" : "");
        events.push_back(nlohmann::json::parse(text));
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
.*new_allocator<std::string>::allocate  32   std::string
.*new_allocator<std::map<.*             48   std::map<std::string, nlohmann::...>
.*new_allocator<std::vector<.*          24   std::vector<nlohmann::...>
.*new_allocator<std::_Rb_tree_node<.*   80   std::map<std::string, nlohmann::...> node
.*new_allocator<nlohmann::.*            16n  nlohmann::...basic_json...[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('g++ -g -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
