# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""GNU Bash, holding variables, arrays, functions and history."""
import os
import subprocess
import sys

DRIVER = r"""
declare -A owners
for ((i = 0; i < 800; i++)); do
    owners[/srv/file$i]="user number $i"
    queue[i]="job $i"
    declare "setting_$i=value $i"
    alias "short$i=echo $i"
    history -s "make target$i"
    ((i < 200)) && eval "task_$i() { for f in a $i; do if [[ -n \$f ]]; then echo \$f >/dev/null; fi; done; }"
done
read line
"""

LABELS = r"""
hash_(insert|search)                                                       32  struct bucket_contents
hash_(create|rehash)@hashlib.c:(73|139)                                    8n  struct bucket_contents *[]
copy_command                                                               32  struct command
alloc_word_desc                                                            16  struct word_desc
make_word_list                                                             16  struct word_list
new_shell_variable@variables.c:2768                                        48  struct variable
copy_(cond|for|if|simple|group)_command                                    1n  struct \1_com
array_create_element@array.c:520                                           32  struct array_element
add_alias@alias.c:139                                                      24  struct alias
alloc_history_entry@history.c:231                                          24  struct _hist_entry
add_history                                                                8n  struct _hist_entry *[]
copy_redirect@copy_cmd.c:123                                               48  struct redirect
copy_function_def                                                          32  struct function_def
make_(bare_word|new_variable|variable_value)|assoc_insert|add_alias        1n  char[]
alloc_history_entry|hist_inittime|new_shell_variable|array_create_element  1n  char[]
string_list_internal|copy_function_def_contents                            1n  char[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" bash && cat >script.sh && cd source && ./configure --without-bash-malloc'
                   ' --disable-nls CFLAGS="-g -w" && make bash && cp bash "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"], os.path.join(os.path.dirname(os.environ["OUT"]), "script.sh")], LABELS,
               wrappers=r"x(m|re)alloc")
