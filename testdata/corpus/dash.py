# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""The dash shell, holding variables, functions and aliases."""
import os
import subprocess
import sys

DRIVER = r"""
i=0
while [ $i -lt 1500 ]; do
    eval "setting_$i='value number $i'"
    alias "short$i=echo alias $i"
    [ $i -lt 300 ] && eval "task_$i() { for f in a b $i; do [ -n \"\$f\" ] && echo \$f >/dev/null; done; }"
    i=$((i + 1))
done
read line
"""

LABELS = r"""
copyfunc   1n  struct funcnode
setvareq   32  struct var
setalias   32  struct alias
cmdlookup  1n  struct tblentry
setvar     1n  char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" dash && cat >script.sh && cd source && touch aclocal.m4 configure config.h.in'
                   ' Makefile.in src/Makefile.in && ./configure CFLAGS="-g -w"'
                   ' && make LIBS=priv.c && cp src/dash "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], os.path.join(os.path.dirname(os.environ["OUT"]), "script.sh")], LABELS,
               wrappers=r"ck(m|re)alloc")
