# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""TinyXML holding the documents of a level editor."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include "tinyxml.h"

TiXmlDocument levels[250];

int main()
{
    char text[4000];
    for (int i = 0; i < 250; i++) {
        int n = std::sprintf(text, "<?xml version='1.0'?><level name='level %d'><!-- drawn by hand -->", i);
        for (int k = 0; k < 2 + i % 8; k++)
            n += std::sprintf(text + n, "<sprite x='%d' image='sprites/tile-%d.png'>Says %d things</sprite>", k, k, i);
        std::sprintf(text + n, "</level>");
        levels[i].Parse(text);
    }
    return std::getchar() != EOF;
}
"""

LABELS = r"""
TiXmlElement::Parse      112  TiXmlAttribute
TiXmlElement::ReadValue  112  TiXmlText
TiXmlNode::Identify      216  TiXmlElement
TiXmlNode::Identify      200  TiXmlDeclaration
TiXmlNode::Identify      104  TiXmlComment
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" tinyxml && cd source && cat tiny*.cpp - | g++ -g -O1 -w -I. -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
