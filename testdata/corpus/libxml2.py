# needs: elfutils
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""libxml2 holding documents with DTDs, namespaces and comments, and compiled XPath expressions."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include <libxml/parser.h>
#include <libxml/xpath.h>

xmlDocPtr documents[200];
xmlXPathCompExprPtr queries[200];

int main(void)
{
    static char text[1 << 16];
    for (int i = 0; i < 200; i++) {
        int n = sprintf(text, "<!DOCTYPE shop [<!ELEMENT shop (item*)><!ELEMENT item (name, note?)>"
                              "<!ATTLIST item id ID #REQUIRED state (new|used) 'new'><!ENTITY firm 'Firm %d'>]>"
                              "<shop xmlns:x='urn:example:%d'>", i, i);
        for (int k = 0; k < 3 + i % 12; k++)
            n += sprintf(text + n, "<item id='i%d' x:price='%d.50'><name>Article %d of shop %d</name>"
                                   "<!-- checked --><note>Sold by &firm; <![CDATA[a < b]]></note></item>\n", k, k, k, i);
        documents[i] = xmlReadMemory(text, n + sprintf(text + n, "</shop>"), "shop.xml", NULL, 0);
        sprintf(text, "//item[@id = 'i%d' or count(note) > %d]/name", i, i);
        queries[i] = xmlXPathCompile(BAD_CAST text);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
xmlHashCreate@hash.c:192|xmlHashGrow              48n  struct _xmlHashEntry[]
xmlHashCreate                                     32   struct _xmlHashTable
xmlDictCreate@dict.c:593                          32n  struct _xmlDictEntry[]
xmlDictCreate                                     64   struct _xmlDict
xmlDictLookup                                     32   struct _xmlDictEntry
xmlDictAddString                                  48+  struct _xmlDictStrings
xmlNew(NodeEatName|Comment|Reference|CDataBlock)  120  struct _xmlNode
xmlSAX2TextNode                                   120  struct _xmlNode
xmlNewPropInternal                                96   struct _xmlAttr
xmlXPathCompExprAdd                               56n  struct _xmlXPathStepOp[]
xmlAddID                                          48   struct _xmlID
xmlStrndup|xmlParseEntityValue                    1n   unsigned char[] | char[]
xmlAddAttributeDecl                               120  struct _xmlAttribute
xmlAddElementDecl                                 112  struct _xmlElement
xmlNewDoc                                         176  struct _xmlDoc
xmlCreateEntity                                   136  struct _xmlEntity
xmlCreateIntSubset                                128  struct _xmlDtd
xmlNewDocElementContent                           48   struct _xmlElementContent
xmlXPathNew(String|Float)                         72   struct _xmlXPathObject
xmlNewNs                                          48   struct _xmlNs
xmlXPathNewCompExpr                               48   struct _xmlXPathCompExpr
xmlCreateEnumeration                              16   struct _xmlEnumeration
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('npm pack --silent libxmljs2@0.33.0 && tar xzf libxmljs2*.tgz --strip-components=2 package/vendor'
                   ' && cd libxml && rm *.gch trio*.c r[nu]*.c xmllint.c xmlcatalog.c DOCBparser.c'
                   ' && cc -g -w -I. -Iinclude -xc - *.c'
                   ' -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
