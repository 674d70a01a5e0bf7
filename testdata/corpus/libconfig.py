# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""libconfig holding a parsed file of virtual hosts."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "libconfig.h"

config_t config;

int main(void)
{
    static char text[400000];
    for (int i = 0, n = 0; i < 900; i++)
        n += sprintf(text + n, "host%d = { name = \"www%d.example.org\"; port = %d; load = %d.5; tls = true;"
                               " paths = [\"/\", \"/api/%d\"]; backends = ({ weight = 1; }, 7L); };\n", i, i, i, i, i);
    config_init(&config);
    return !config_read_string(&config, text) || getchar() != EOF;
}
"""

LABELS = r"""
__config_list_add                      8n  struct config_setting_t *[]
config_setting_create@libconfig.c:\d+  16  struct config_list_t
config_setting_create|config_init      64  struct config_setting_t
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" libconfig && cd source/lib && cc -g -w -D_GNU_SOURCE -I. -xc - *.c -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
