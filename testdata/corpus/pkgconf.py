# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""pkgconf holding the packages that it has read, with their flags and dependencies."""
import os
import subprocess
import sys

DRIVER = r"""
#include <libpkgconf/stdinc.h>
#include <libpkgconf/libpkgconf.h>

pkgconf_client_t *client;
pkgconf_pkg_t *packages[400];

int main(void)
{
    client = pkgconf_client_new(NULL, NULL, pkgconf_cross_personality_default());
    for (int i = 0; i < 400; i++) {
        char path[50];
        FILE *file = tmpfile();
        fprintf(file, "prefix=/opt/p%d\nName: p%d\nDescription: package %d\nVersion: 1.%d\nRequires: zlib >= 1.2, p%d\n"
                      "Libs: -L${prefix}/lib -lp%d\nCflags: -I${prefix}/include -DP=%d\n", i, i, i, i, i / 2, i, i);
        rewind(file);
        sprintf(path, "/usr/lib/pkgconfig/p%d.pc", i);
        pkgconf_cache_add(client, packages[i] = pkgconf_pkg_new_from_file(client, path, file));
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
pkgconf_pkg_new_from_file                      336  struct pkgconf_pkg_
pkgconf_dependency_addraw                      72   struct pkgconf_dependency_
pkgconf_(fragment|tuple|path)_(add|copy_list)  1n   struct pkgconf_\1_
pkgconf_client_new                             216  struct pkgconf_client_
"""

if sys.argv[1:] == ["install"]:
    subprocess.run(r'"$HERE/oracle/source" pkgconf && cd source && printf "#define %s \"/usr\"\n" PKG_DEFAULT_PATH SYSTEM_LIBDIR'
                   ' SYSTEM_INCLUDEDIR PERSONALITY_PATH PACKAGE_VERSION PACKAGE_NAME PACKAGE_BUGREPORT >libpkgconf/config.h'
                   ' && cc -g -O1 -w -I. -DHAVE_STRNDUP -DHAVE_REALLOCARRAY -DHAVE_SYS_STAT_H -xc - libpkgconf/*.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
