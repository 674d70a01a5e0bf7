# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""The Jim interpreter of Tcl, holding dictionaries, lists and procedures."""
import os
import subprocess
import sys

DRIVER = r"""
for {set i 0} {$i < 800} {incr i} {
    set users(user$i) [dict create name "user number $i" age [expr {$i % 80}] roles [list reader [expr {$i * 0.5}]]]
    lappend log "login of user$i"
}
for {set i 0} {$i < 150} {incr i} {
    proc rule$i {user {limit 3}} "if {\[dict get \$user age\] > $i + \$limit} {return old}; return \"young \$limit\""
    rule$i $users(user$i)
}
gets stdin
"""

LABELS = r"""
Jim_NewObj                                               64   struct Jim_Obj
Jim_ExpandHashTable                                      8n   struct Jim_HashEntry *[]
JimInsertHashEntry                                       24   struct Jim_HashEntry
ScriptObjAddTokens                                       16n  struct ScriptToken[]
Jim_NewDictObj                                           48   struct Jim_HashTable
JimInterpolateTokens|Jim_StrDupLen|JimParserGetTokenObj  1n   char[]
ExprTreeCreateTree@jimsh0.c:13831                        40n  struct JimExprNode[]
ExprTreeCreateTree                                       24   struct ExprTree
ListInsertElements                                       8n   struct Jim_Obj *[]
JimCreateProcedureCmd|Jim_CreateCommand                  80+  struct Jim_Cmd
JimSetScriptFromAny                                      40   struct ScriptObj
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" jimtcl && cat >script.tcl && cc -g -w source/autosetup/jimsh0.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], os.path.join(os.path.dirname(os.environ["OUT"]), "script.tcl")], LABELS,
               wrappers=r"Jim_(Alloc|Realloc)|JimDefaultAllocator")
