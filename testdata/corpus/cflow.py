# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""GNU cflow, having parsed a file of many functions."""
import os
import subprocess
import sys

DRIVER = r"""
for i in $(seq 1200); do
    echo "static int total$i; int step$i(int count, char *name) { total$i++; return step$((i / 2))(count, name); }"
done
"""

LABELS = r"""
call_chunkfun                         4064  struct _obstack_chunk
install                               152   struct symbol
install                               8     struct table_entry
linked_list_append                    32    struct linked_list_entry
hash_rehash                           16n   struct hash_entry[]
deref_linked_list|linked_list_create  24    struct linked_list
allocate_entry                        16    struct hash_entry
add_reference                         16    Ref
init_parse                            24n   TOKSTK[]
hash_initialize                       80    struct hash_table
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" cflow && sh >input.c && cd source && touch aclocal.m4 configure config.h.in'
                   ' Makefile.in */Makefile.in && ./configure --disable-nls CFLAGS="-g -w" && make -C gnu'
                   ' && sed -i "s/^ *output();/getchar();/" src/main.c && make -C src'
                   ' && cp src/cflow "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], "-x", os.path.join(os.path.dirname(os.environ["OUT"]), "input.c")], LABELS,
               wrappers=r"x(m|c|re|z)alloc")
