# needs: elfutils g++ libtomlplusplus-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""toml++ holding parsed manifests."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include <toml++/toml.h>

std::vector<toml::table> manifests;

int main()
{
    for (int i = 0; i < 400; i++) {
        std::string n = std::to_string(i);
        manifests.push_back(toml::parse("[package]\nname = 'a package with the number " + n + "'\nsize = " + n +
            "\nreleased = 2020-01-02\n[[dependencies]]\nweight = 0.5\nfeatures = ['std', true]\n", "crates/" + n));
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
.*@parser.inl:2523                           80  toml::v3::value<std::string>
.*@parser.inl:2531                           48  toml::v3::value<bool>
.*@parser.inl:(2756|2868)                    56  toml::v3::value<long>
.*@parser.inl:2801                           56  toml::v3::value<double>
.*@parser.inl:2977                           48  toml::v3::value<toml::v3::date>
.*::emplace_\w+<toml::v3::(table|array)\b.*  1n  toml::v3::\1
.*::parse_array                              64  toml::v3::array
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('g++ -g -w -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
