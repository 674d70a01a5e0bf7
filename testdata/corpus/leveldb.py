# needs: elfutils g++ dpkg-dev
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""LevelDB with tables in its cache of blocks, on an environment in memory."""
import os
import subprocess
import sys

DRIVER = r"""
#include <cstdio>
#include "helpers/memenv/memenv.h"
#include "leveldb/cache.h"
#include "leveldb/db.h"

leveldb::DB *db;

int main()
{
    leveldb::Options options;
    options.env = leveldb::NewMemEnv(leveldb::Env::Default());
    options.create_if_missing = true;
    options.block_size = 512;
    leveldb::DB::Open(options, "db", &db);
    for (int i = 0; i < 8000; i++)
        db->Put({}, "key" + std::to_string(i), "the value of the key number " + std::to_string(i));
    db->CompactRange(nullptr, nullptr);
    std::string value;
    for (int i = 0; i < 8000; i++)
        db->Get({}, "key" + std::to_string(i), &value);
    for (int i = 0; i < 200; i++)
        db->GetSnapshot();
    return std::getchar() != EOF;
}
"""

LABELS = r"""
Append|leveldb::ReadBlock    1n    char[] | unsigned char[]
Insert                       72+   leveldb::...LRUHandle
leveldb::Table::BlockReader  24    leveldb::Block
leveldb::SnapshotList::New   40    leveldb::SnapshotImpl
leveldb::NewLRUCache         3520  leveldb::...ShardedLRUCache
Resize                       8n    leveldb::...LRUHandle *[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('"$HERE/oracle/source" leveldb && cd source && rm */*_test.cc db/leveldbutil.cc db/dumpfile.cc db/c.cc'
                   ' util/testutil.cc util/env_windows.cc && cat db/*.cc table/*.cc util/*.cc helpers/memenv/memenv.cc -'
                   ' | g++ -g -w -I. -Iinclude -DLEVELDB_PLATFORM_POSIX -xc++ - -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS)
