# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""libplist holding the property lists of installed applications."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <plist/plist.h>

plist_t applications;

int main(void)
{
    char text[100];
    applications = plist_new_dict();
    for (int i = 0; i < 700; i++) {
        plist_t entry = plist_new_dict(), files = plist_new_array();
        sprintf(text, "org.example.application%d", i);
        plist_dict_set_item(applications, text, entry);
        plist_dict_set_item(entry, "Name", plist_new_string(text + 12));
        plist_dict_set_item(entry, "Size", plist_new_uint(i * 1000));
        plist_dict_set_item(entry, "Files", files);
        for (int k = 0; k < i % 4; k++)
            plist_array_append_item(files, k % 2 ? plist_new_real(k + 0.5) : plist_new_bool(1));
        if (i % 5 == 0)
            plist_dict_remove_item(entry, "Size");
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
node_create           48     struct node_t
plist_new_plist_data  24     struct plist_data_s
hash_table_new        32800  struct hashtable_t
node_list_create      24     struct node_list_t
hash_table_insert     24     struct hashentry_t
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" libplist && cd source && cc -g -w -Isrc -Iinclude -Ilibcnary/include -xc - src/*.c'
                   ' libcnary/node*.c -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
