# needs: elfutils dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""Hiredis readers with half a message each, and the replies that they have parsed."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include <string.h>
#include "hiredis.h"

redisReader *readers[100];
void *replies[1500];

int main(void)
{
    char text[300];
    for (int i = 0; i < 1500; i++) {
        redisReader **reader = &readers[i % 100];
        *reader = *reader ? *reader : redisReaderCreate();
        sprintf(text, "*3\r\n+message\r\n:%d\r\n*2\r\n$12\r\nchannel:%04d\r\n$-1\r\n%s", i, i,
                i < 1400 ? "" : "*2\r\n+a half\r\n$100\r\nof a reply");
        redisReaderFeed(*reader, text, strlen(text));
        redisReaderGetReply(*reader, &replies[i]);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
createReplyObject               48   struct redisReply
createArrayObject               8n   struct redisReply *[]
redisReaderCreateWithFunctions  560  struct redisReader
createStringObject              1n   char[]
sdsMakeRoomFor                  1n   char[] | struct sdshdr16
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" hiredis && cd source && cc -g -O1 -w -I. -xc - alloc.c hiredis.c net.c read.c sds.c'
                   ' -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS, wrappers=r"(hi|s)_(m|c|re)alloc")
