# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Expat parsers in the middle of their documents, as in a server with many open streams."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "expat.h"

XML_Parser streams[150];

int main(void)
{
    char text[8000];
    for (int i = 0; i < 150; i++) {
        int n = sprintf(text, "<!DOCTYPE stream [<!ENTITY host 'host%d'><!ATTLIST message type CDATA 'chat'>]>"
                              "<stream xmlns='jabber:client' xmlns:x='urn:x:%d'>", i, i);
        for (int k = 0; k < 3 + i % 20; k++)
            n += sprintf(text + n, "<element%d key%d='&host;' x:id='%d'>%s", k, k, k, k % 3 ? "" : "<message/>");
        streams[i] = XML_ParserCreateNS(NULL, '|');
        XML_Parse(streams[i], text, n, 0);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
XML_GetBuffer|parserCreate@xmlparse.c:1114            1n    char[]
doContent@xmlparse.c:3069|addBinding@xmlparse.c:4133  1n    char[]
doContent                                             88    struct tag
poolGrow                                              12+   struct block
parserCreate                                          1032  struct XML_ParserStruct
parserCreate                                          32n   ATTRIBUTE[]
lookup@xmlparse.c:7359                                8n    NAMED *[]
lookup;storeAtts                                      40    ELEMENT_TYPE
lookup;getElementType                                 40    ELEMENT_TYPE
lookup                                                24    struct attribute_id
lookup                                                64    ENTITY
lookup                                                16    struct prefix
dtdCreate                                             360   DTD
defineAttribute                                       24n   DEFAULT_ATTRIBUTE[]
storeAtts                                             24n   NS_ATT[]
addBinding                                            48    struct binding
processEntity                                         48    struct open_internal_entity
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" expat && cd source/expat/lib && rm -f ../expat_config.h && touch expat_config.h && cc -g -w -I.'
                   ' -DXML_DTD -DXML_NS -DXML_GE=1 -DXML_CONTEXT_BYTES=1024 -DXML_DEV_URANDOM -DBYTEORDER=1234'
                   ' -xc - xmlparse.c xmlrole.c xmltok.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"expat_(m|re)alloc")
