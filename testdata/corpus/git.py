# needs: elfutils zlib1g
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""git 2.17.1, conda-forge's build with DWARF, as the long-lived `cat-file --batch-check` behind a forge.

It has read the index and every ref, and has searched the whole history for a message.
"""
import os
import random
import subprocess
import sys

PREFIX = os.path.join(os.path.dirname(os.environ["OUT"]), "git-2.17.1")
GIT = os.path.join(PREFIX, "bin", "git")
ENV = {"GIT_DIR": os.environ["OUT"] + ".git", "GIT_CONFIG_NOSYSTEM": "1"}
COMMITS, FILES = 20000, 20000

LABELS = r"""
xmemdupz|strbuf_grow                 1n   char[] | unsigned char[]
# The contents of commits and trees, held through void pointers.
unpack_compressed_entry|patch_delta  1n   char[] | unsigned char[]
alloc_node;alloc_commit_node         64n  struct commit[]
alloc_node;alloc_tree_node           40n  struct tree[]
alloc_node;alloc_tag_node            48n  struct tag[]
grow_object_hash                     8n   struct object *[]
commit_list_insert                   16   struct commit_list
buffer_slab_at_peek                  8    struct commit_buffer *[] | struct commit_buffer *
buffer_slab_at_peek                  16n  struct commit_buffer[]
add_delta_base_cache                 104  struct delta_base_cache_entry
alloc_table                          8n   struct hashmap_entry *[]
cache_entry_from_ondisk              88+  struct cache_entry
do_read_index                        8n   struct cache_entry *[]
cache_tree                           40   struct cache_tree
find_subtree                         25+  struct cache_tree_sub
read_one                             8n   struct cache_tree_sub *[]
create_(ref|dir)_entry               40+  struct ref_entry
add_entry_to_dir                     8n   struct ref_entry *[]
string_list_append_nodup             16n  struct string_list_item[]
configset_add_value                  56   struct config_set_element
configset_add_value                  24   struct key_value_info
configset_add_value                  16n  struct configset_list_item[]
make_branch                          64   struct branch
make_branch                          8n   struct branch *[]
add_merge                            8n   char *[]
"""


def path(i):
    return f"area{i % 23}/module{i % 31}/{'source_' * (1 + i % 3)}{i}.c"


def history():
    pick = random.Random(1)
    for i in range(1, COMMITS + 1):
        who = f"Author {i % 50} <a{i % 50}@example.org> {1500000000 + 600 * i} +0000"
        message = f"Change {i}\n\n" + "It explains itself at some length.\n" * pick.randrange(8)
        yield f"commit refs/heads/master\nmark :{i}\ncommitter {who}\ndata {len(message)}\n{message}"
        if i > 50 and i % 6 == 0:
            yield f"merge :{i - pick.randrange(2, 50)}\n"
        yield f"M 644 inline {path(i % FILES)}\ndata 8\n{i:7}\n\n"
        if i % 10 == 0:
            yield f"tag release/{i // 1000}/v{i}\nfrom :{i}\ntagger {who}\ndata 8\nrelease\n"
        if i % 8 == 0:
            yield f"reset refs/heads/team{i % 41}/topic-{i}\nfrom :{i}\n\n"


def install():
    if not os.path.exists(GIT):
        subprocess.run(["micromamba", "create", "-qy", "-p", PREFIX, "-c", "conda-forge", "--no-deps",
                        "git=2.17.1", "libiconv=1.15"], check=True)
    subprocess.run([GIT, "init", "-q", "--template="], env=ENV, check=True)
    subprocess.run([GIT, "fast-import", "--quiet"], env=ENV, check=True, text=True, input="".join(history()))
    subprocess.run([GIT, "read-tree", "master"], env=ENV, check=True)
    with open(os.path.join(ENV["GIT_DIR"], "config"), "a") as config:
        for i in range(8, COMMITS, 40):
            config.write(f'[branch "team{i % 41}/topic-{i}"]\nremote = .\nmerge = refs/heads/master\n')


if sys.argv[1:] == ["install"]:
    install()
else:
    import oracle

    questions = [":/no such message", f":{path(7)}", "team8/topic-8@{upstream}"]
    questions += [f"master~{i}^{{tree}}" for i in range(0, 2000, 4)]
    oracle.run([GIT, "cat-file", "--batch-check"], LABELS, feed="\n".join(questions) + "\n", env=ENV,
               wrappers=r"(do_)?x(mallocz?|calloc|realloc)(_gently)?")
