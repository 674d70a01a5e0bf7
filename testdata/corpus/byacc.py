# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Berkeley Yacc, having built the automaton of a large grammar."""
import os
import subprocess
import sys

DRIVER = r"""
for i in $(seq 150); do echo "%token KEYWORD$i"; done
echo "%%"
echo "file: | file statement ;"
for i in $(seq 150); do echo "statement: KEYWORD$i clause$i ';' ; clause$i: 'x' | clause$i ',' 'x' | '(' file ')' ;"; done
"""

LABELS = r"""
add_reduce|get_shifts                                        24  struct action
save_(shifts|reductions)                                     1n  struct \1
new_state                                                    1n  struct core
initialize_LA@lalr.c:157                                     4n  unsigned int[]
set_state_table                                              8n  struct core *[]
set_(shift|reduction)_table                                  8n  struct \1s *[]
make_parser                                                  8n  struct action *[]
initialize_LA|set_accessing_symbol|remove_conflicts|defreds  4n  int[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" byacc && sh >grammar.y && cd source && ./configure CFLAGS="-g -O1 -w"'
                   ' && sed -i "s/^ *output();/getchar();/" main.c && make'
                   ' && cp yacc "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], "-o", os.environ["OUT"] + ".c",
                os.path.join(os.path.dirname(os.environ["OUT"]), "grammar.y")], LABELS, wrappers="allocate")
