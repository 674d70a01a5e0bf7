# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""GNU awk, counting the words of its input in arrays of arrays."""
import os
import subprocess
import sys

DRIVER = r"""
function note(user, page) { hits[user][page]++; last[user] = page " at " NR }
BEGIN {
    for (i = 0; i < 4000; i++) {
        note("user" i % 700, "/page/" i)
        order[i] = i * 1.5
    }
    getline
}
"""

LABELS = r"""
more_blocks                       8800  struct exp_node[]
more_blocks                       4800  union bucket_item[]
grow_table                        8n    union bucket_item *[]
(leaf|cint|tree)_lookup           8n    struct exp_node *[]
concat_exp|estrdup|make_str_node  1n    char[]
bcalloc                           5048  struct instruction_block
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" gawk && cat >script.awk && cd source && ./configure --disable-extensions'
                   ' --disable-nls --disable-mpfr --disable-pma CFLAGS="-g -w" && make -C support && make gawk && cp gawk "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], "-f", os.path.join(os.path.dirname(os.environ["OUT"]), "script.awk")], LABELS,
               wrappers=r"e(m|re|z)alloc_real|x(m|c|re)alloc")
