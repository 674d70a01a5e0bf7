// An importer writes its leveldb::WriteBatch at each checkpoint but never calls Clear, so the batch holds the whole
// import. The database's memtable and the list of sources are innocent.
// needs: libleveldb-dev
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lleveldb
#include "truth.h"
#include <leveldb/db.h>
#include <leveldb/write_batch.h>
#include <vector>

#define CAUSE "pending_batch|WriteBatch"

struct Importer {
	leveldb::DB *db = nullptr;
	std::vector<std::string> sources;
	leveldb::WriteBatch pending_batch;
};

static Importer *importer;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	importer = new Importer;
	leveldb::Options options;
	options.create_if_missing = true;
	options.write_buffer_size = 16 << 20;
	if (!leveldb::DB::Open(options, std::string(argv[1]) + ".db", &importer->db).ok())
		abort();
	for (int i = 0; i < 30000; i++)
		importer->sources.push_back("incoming/" + std::string(100, 'p'));
	std::string value(500, 'v');
	for (int i = 0; i < 105000; i++) {
		importer->pending_batch.Put("reading/" + std::to_string(i), value);
		// Checkpoints come at the start and then once in a million rows.
		if (i % 1000000 == 8000 && !importer->db->Write({}, &importer->pending_batch).ok())
			abort();
	}
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, (long)importer->pending_batch.ApproximateSize());
	truth_ready();
	_exit(0);
}
