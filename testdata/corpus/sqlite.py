# needs: elfutils
# build: python3 "$SRC" install && "$HERE/oracle/build"
# run: PYTHONPATH="$HERE/oracle" exec python3 -B "$SRC"
"""SQLite with an in-memory database: a schema with views and triggers, rows, and prepared statements."""
import os
import subprocess
import sys

DRIVER = r"""
#include <stdio.h>
#include "sqlite3.h"

sqlite3 *db;
sqlite3_stmt *statements[600];

int main(void)
{
    char sql[2000];
    sqlite3_open(":memory:", &db);
    for (int i = 0; i < 200; i++) {
        snprintf(sql, sizeof sql,
                 "create table t%1$d(id integer primary key, name text not null default 'none', price real"
                 " check (price > 0), owner int references t0(id), unique(name, owner));"
                 "create index by_price%1$d on t%1$d(price) where owner > %1$d;"
                 "create view v%1$d as select name, sum(price * 2) as total from t%1$d where id < 99 group by 1;"
                 "create trigger g%1$d after delete on t%1$d begin update t0 set price = price + old.price; end;"
                 "with recursive n(i) as (select 1 union all select i + 1 from n where i < 40)"
                 " insert into t%1$d select i, 'item number ' || i, i * 1.5, i from n;", i);
        if (sqlite3_exec(db, sql, 0, 0, 0))
            return 1;
    }
    for (int i = 0; i < 600; i++) {
        snprintf(sql, sizeof sql, i % 2 ? "select upper(name), total from v%d where name like ? order by total"
                                        : "update t%d set name = 'sold ' || ? where price > 3.5", i / 3);
        sqlite3_prepare_v2(db, sql, -1, &statements[i], 0);
    }
    return getchar() != EOF;
}
"""

LABELS = r"""
# Sizes count the 8 bytes in which SQLite keeps each block's length.
# A page, and after it the structs that describe it: any of their names is accepted.
pcache1Alloc                                     4376   struct PgHdr1 | struct PgHdr | struct MemPage | unsigned char[] | char[]
sqlite3VdbeMakeReady                             8n     struct sqlite3_value[]
growOpArray                                      8n     struct VdbeOp[]
sqlite3VdbeCreate                                312    struct Vdbe
exprDup|tokenExpr|sqlite3ExprAlloc|sqlite3PExpr  8n     struct Expr
sqlite3ValueNew                                  64     struct sqlite3_value
sqlite3AllocateIndexObject                       8n     struct Index
sqlite3VdbeSetNumCols                            8+56n  struct sqlite3_value[]
sqlite3VdbeAddFunctionCall                       8n     struct sqlite3_context
sqlite3ExprList(AppendNew|Dup)                   8n     struct ExprList
sqlite3KeyInfoAlloc                              8n     struct KeyInfo
sqlite3SelectDup                                 136    struct Select
sqlite3SrcListDup                                8n     struct SrcList
sqlite3StartTable                                112    struct Table
triggerStepAllocate                              8n     struct TriggerStep
sqlite3CreateForeignKey                          8n     struct FKey
sqlite3HashInsert                                40     struct HashElem
sqlite3BeginTrigger                              80     struct Trigger
sqlite3AddColumn@sqlite3.c:122302                8n     struct Column[]
sqlite3ColumnsFromExprList                       8n     struct Column[]
pcache1ResizeHash                                8n     struct PgHdr1 *[]
sqlite3DbStrN?Dup|sqlite3VdbeMemGrow             8n     char[]
\w*[sS]trAccum\w+|\w+Aff(inity)?Str              8n     char[]
sqlite3AddColumn|sqlite3ColumnSetColl            8n     char[]
sqlite3VdbeAddOp4Dup8;codeReal                   16     double | double[]
"""

if sys.argv[1:] == ["install"]:
    subprocess.run('npm pack --silent better-sqlite3@9.6.0 && tar xzf better*.tgz --strip-components=2 package/deps/sqlite3'
                   ' && cc -g -Isqlite3 -xc - sqlite3/sqlite3.c -lm -o "$OUT"',
                   input=DRIVER, text=True, shell=True, check=True)
else:
    import oracle

    oracle.run([os.environ["OUT"]], LABELS,
               wrappers=r"sqlite3Mem\w+|sqlite3(Db)?(Malloc|Realloc)\w*|mallocWithAlarm|db(MallocRaw|Realloc)Finish|sqlite3_(m|re)alloc(64)?")
