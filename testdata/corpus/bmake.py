# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""BSD make, having read the rules of a large project."""
import os
import subprocess
import sys

DRIVER = r"""
.for i in ${:U:range=500}
SOURCES += src/module$i.c
FLAGS_$i = -DMODULE=$i -O2
module$i.o: src/module$i.c include/module$i.h include/common.h
\tcc ${FLAGS_$i} -c src/module$i.c
\ttouch stamp$i
.endfor
all:
"""

LABELS = r"""
Lst_Init                     48   struct List
Lst_\w+                      32   struct ListNode
Targ_NewGN                   192  struct GNode
Hash_InitTable|RebuildTable  8n   struct Hash_Entry *[]
Hash_CreateEntry             24+  struct Hash_Entry
VarAdd                       32   struct Var
Buf_\w+|bmake_strn?dup       1n   char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run(r'"$HERE/oracle/source" bmake && sed "s/^.t/\t/" >Makefile && cd source && CFLAGS="-g -O1 -w" ./configure'
                   ' --without-meta && sh make-bootstrap.sh && cp bmake "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], "-r", "-f", os.path.join(os.path.dirname(os.environ["OUT"]), "Makefile"), "-f", "-"], LABELS,
               wrappers=r"bmake_(m|re)alloc")
