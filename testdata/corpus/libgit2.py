# needs: elfutils cmake dpkg-dev libhttp-parser-dev zlib1g-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""libgit2 with an index, a configuration and parsed patches in memory."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include <git2.h>

git_index *staged;
git_diff *patches[400];
git_signature *authors[400];
git_pathspec *filters[400];

int main(void)
{
    char path[100], text[600];
    git_libgit2_init();
    git_index_new(&staged);
    for (int i = 0; i < 2000; i++) {
        sprintf(path, "src/module%d/file_number_%d.c", i % 37, i);
        git_index_add(staged, &(git_index_entry){.mode = 0100644, .id = {{i, i >> 8, 7}}, .path = path});
        if (i >= 400)
            continue;
        sprintf(text, "diff --git a/%s b/%s\nindex 1234567..89abcde 100644\n--- a/%s\n+++ b/%s\n"
                      "@@ -1,2 +1,2 @@\n context\n-old line\n+new line %d\n", path, path, path, path, i);
        git_diff_from_buffer(&patches[i], text, strlen(text));
        git_signature_new(&authors[i], path + 4, "someone@example.org", 1700000000 + i, 60);
        git_pathspec_new(&filters[i], &(git_strarray){(char *[]){path, "*.h"}, 2});
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
pool_alloc_page                               24+   struct git_pool_page
git_array_grow;parse_patch_hunks              168n  struct git_patch_hunk[]
git_array_grow;parse_hunk_body                40n   git_diff_line[]
index_entry_create                            80+   struct entry_internal
diff_parsed_alloc                             368   git_diff_parsed
git_patch_parse                               352   git_patch_parsed
git_patch_parse                               112   git_diff_delta
resize_vector                                 8n    void *[] | ... *[]
git_str_try_grow|stdalloc__(substr|strn?)dup  1n    char[]
git_pathspec_new                              88    struct git_pathspec
git_patch_parse_ctx_init                      80    git_patch_parse_ctx
git_pathspec__vinit                           40    git_attr_fnmatch
git_signature_new                             32    struct git_signature
git_index_open                                328   struct git_index
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" libgit2 && cat >main.c && cmake -S source -B built -DCMAKE_C_FLAGS=-g'
                   ' -DBUILD_TESTS=OFF -DBUILD_CLI=OFF -DUSE_HTTPS=OFF -DUSE_SSH=OFF -DUSE_NTLMCLIENT=OFF'
                   ' -DREGEX_BACKEND=regcomp -DUSE_HTTP_PARSER=system && make -C built && cc -g -Isource/include main.c -Lbuilt -lgit2'
                   ' -Wl,-rpath,"$PWD/built" -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS, wrappers=r"stdalloc__(m|c|re)alloc\w*")
