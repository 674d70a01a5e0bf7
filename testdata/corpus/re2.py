# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""RE2 holding a firewall's rules, with the automata that matching has built."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include <memory>
#include "re2/re2.h"

std::vector<std::unique_ptr<RE2>> rules;

int main()
{
    for (int i = 0; i < 200; i++) {
        std::string n = std::to_string(i);
        rules.emplace_back(new RE2("(GET|POST) /api/v" + n + "/(?P<user>[a-z_]+)/[0-9]{1,3}(\\?debug=.*)?"));
        RE2::PartialMatch("POST /api/v" + n + "/some_user/42?debug=1", *rules.back());
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
"""

if sys.argv[1:] == ["install"]:
    subprocess.run(r'"$HERE/oracle/source" re2 && cd source && rm re2/set.cc re2/*filter*.cc re2/mimics_pcre.cc && sed -s "/bool ExtraDebug/d; \$a#undef Mark" re2/*.cc util/rune.cc'
                   ' util/strutil.cc - | g++ -g -w -DExtraDebug=false -I. -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
