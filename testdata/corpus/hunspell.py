# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Hunspell holding a dictionary and its affixes."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include "hunspell.hxx"

Hunspell *speller;

int main()
{
    FILE *affixes = std::tmpfile(), *words = std::tmpfile();
    std::fprintf(affixes, "SET UTF-8\nREP 1\nREP f ph\n");
    for (char flag = 'A'; flag <= 'Z'; flag++) {
        std::fprintf(affixes, "%s %c Y 20\n", flag % 2 ? "PFX" : "SFX", flag);
        for (int i = 0; i < 20; i++)
            std::fprintf(affixes, "%s %c 0 %cng%c [^aeiou]\n", flag % 2 ? "PFX" : "SFX", flag, 'a' + i, flag + 32);
    }
    std::fprintf(words, "6000\n");
    for (int i = 0; i < 6000; i++)
        std::fprintf(words, "w%c%cr%cd%.*s/%c%c\n", 'a' + i % 26, 'a' + i / 26 % 26, 'a' + i / 676, i % 12,
                     "abcdefghijkl", 'A' + i % 26, 'A' + i % 7);
    std::fflush(nullptr);
    auto path = [](FILE *file) { return "/proc/self/fd/" + std::to_string(fileno(file)); };
    speller = new Hunspell(path(affixes).c_str(), path(words).c_str());
    return std::getchar() != EOF;
}
"""

LABELS = r"""
initialize_utf_tbl          6n     unicode_info2[]
HashMgr::add_word           40+    hentry
HunspellImpl::HunspellImpl  74456  AffixMgr
HashMgr::load_tables        8n     hentry *[]
entries_container::\w+      224    SfxEntry
entries_container::\w+      168    PfxEntry
HashMgr::decode_flags       2n     unsigned short[] | short unsigned int[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" hunspell && cd source/src/hunspell && sed "s/@HAVE_VISIBILITY@/0/" hunvisapi.h.in'
                   ' >hunvisapi.h && cat *.cxx - | g++ -g -w -I. -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
