# needs: elfutils dpkg-dev zlib1g-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Tcl 8.6 without its own allocator, holding dictionaries, arrays, namespaces and compiled procedures."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "tcl.h"

Tcl_Interp *interp;

int main(void)
{
    interp = Tcl_CreateInterp();
    return Tcl_Eval(interp,
        "for {set i 0} {$i < 600} {incr i} {\n"
        "    set users(user$i) [dict create name \"user number $i\" age [expr {$i % 80}] tags [list a $i]]\n"
        "    if {$i >= 150} continue\n"
        "    namespace eval plugin$i \"variable count $i; proc run {a {b 2}} {set c \\[expr {\\$a + $i}\\]}\"\n"
        "    plugin${i}::run 1\n"
        "}") != TCL_OK || getchar() != EOF;
}
"""

LABELS = r"""
AllocChainEntry                                                                56   struct ChainEntry
Tcl_CreateNamespace                                                            448  struct Namespace
Tcl_NewDictObj                                                                 128  struct Dict
TEBCresume@tclExecute.c:(2828|6411)|Tcl_(New(List|Dict)|Duplicate)Obj          48   struct Tcl_Obj
TclCreateLiteral|TclMakeEnsemble                                               48   struct Tcl_Obj
TclCreateObjCommandInNs|Tcl_CreateInterp                                       112  struct Command
AllocVarEntry                                                                  64   struct VarInHash
AllocStringEntry|CreateHashEntry                                               40+  struct Tcl_HashEntry
TclInitByteCodeObj                                                             1n   struct ByteCode
NewListInternalRep                                                             1n   struct List
TclCreateProc@tclProc.c:601|TclFindCompiledLocal                               1n   struct CompiledLocal
InitLocalCache                                                                 1n   struct LocalCache
TclCreateProc                                                                  56   struct Proc
EnterCmdWordData@tclCompile.c:3271                                             1n   struct ECL[]
EnterCmdWordData@tclCompile.c:3280                                             4n   int[]
RebuildTable                                                                   8n   struct Tcl_HashEntry *[]
TclCreateLiteral@tclLiteral.c:272                                              32   struct LiteralEntry
TclInitCompileEnv                                                              32   struct ExtCmdLoc
Tcl_NewStringObj|SetListFromAny                                                48   struct Tcl_Obj | char[]
Tcl_NewStringObj|SetListFromAny|GrowStringBuffer|TEBCresume@tclExecute.c:2827  1n   char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" tcl8.6 && cat >main.c && cd source/unix && ./configure --disable-shared'
                   ' --disable-threads && make CFLAGS="-g -w -DPURIFY" libtcl8.6.a && cc -g -I../generic ../../main.c'
                   ' libtcl8.6.a -lz -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"Tclp(Re)?[aA]lloc|Tcl_(Attempt)?(Re)?[aA]lloc")
