# needs: elfutils g++ libcxxopts-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""cxxopts with the options of many subcommands, and what they have parsed."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cxxopts.hpp>
#include <list>

std::list<cxxopts::Options> commands;
std::vector<cxxopts::ParseResult> results;

int main()
{
    const char *words[] = {"tool", "-v", "--output-directory", "/var/tmp/some/long/path", "--jobs=4", "--tag=a,b"};
    for (int i = 0; i < 200; i++) {
        commands.emplace_back("command" + std::to_string(i), "Does one of the things that the tool can do");
        commands.back().add_options("general")
            ("v,verbose", "Say what is being done")
            ("output-directory", "Where the results go", cxxopts::value<std::string>())
            ("j,jobs", "How many to run at once", cxxopts::value<int>()->default_value("1"))
            ("tag", "Labels for the results", cxxopts::value<std::vector<std::string>>());
        results.push_back(commands.back().parse(6, words));
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('g++ -g -w -DCXXOPTS_NO_REGEX -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
