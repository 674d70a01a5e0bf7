// A backup that failed never released its snapshot, so the skip list may drop no superseded version of a row:
// every Row drags a long chain of RowVersion records behind its newest one.
// build: ${CXX:-c++} -std=c++20 -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <atomic>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct RowVersion {
	std::atomic<RowVersion *> older;
	unsigned long commit;
	unsigned length;
	char image[1];
};

struct Row {
	long key;
	std::atomic<RowVersion *> newest;
	int height;
	std::atomic<Row *> forward[1];
};

class Table
{
      public:
	unsigned long open_snapshot()
	{
		return *snapshots_.insert(commit_);
	}

	void put(long key, const std::string &image)
	{
		Row *row = find_or_add(key);
		auto *version = static_cast<RowVersion *>(malloc(sizeof(RowVersion) + image.size()));
		version->older = row->newest.load();
		version->commit = ++commit_;
		version->length = image.copy(version->image, image.size());
		row->newest = version;
		unsigned long horizon = snapshots_.empty() ? commit_ : *snapshots_.begin();
		while (version && version->commit > horizon)
			version = version->older;
		for (RowVersion *dead = version ? version->older.exchange(nullptr) : nullptr, *next; dead;
		     dead = next) {
			next = dead->older;
			free(dead);
		}
	}

      private:
	static constexpr int levels = 10;

	static Row *make_row(long key, int height)
	{
		auto *row = static_cast<Row *>(calloc(1, sizeof(Row) + (height - 1) * sizeof(Row *)));
		row->key = key;
		row->height = height;
		return row;
	}

	Row *find_or_add(long key)
	{
		std::atomic<Row *> *path[levels], *links = head_->forward;
		for (int level = levels; level--;) {
			for (Row *next; (next = links[level]) && next->key < key;)
				links = next->forward;
			path[level] = links + level;
		}
		if (Row *found = *path[0]; found && found->key == key)
			return found;
		int height = 1;
		while (height < levels && dice_() % 4 == 0)
			height++;
		Row *row = make_row(key, height);
		links = row->forward;
		for (int level = 0; level < height; level++)
			links[level] = path[level]->exchange(row);
		return row;
	}

	Row *head_ = make_row(-1, levels);
	std::multiset<unsigned long> snapshots_;
	unsigned long commit_ = 0;
	std::minstd_rand dice_;
};

struct Database {
	std::map<std::string, std::unique_ptr<Table>> tables;
	std::vector<std::vector<char>> page_pool;
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto database = std::make_unique<Database>();
	database->page_pool.assign(700, std::vector<char>(16384, 1));
	Table &stock = *(database->tables["stock"] = std::make_unique<Table>());
	auto update = [&](long n) {
		stock.put(n * 7919 % 9000, "qty=" + std::to_string(n) + std::string(90 + n % 170, ' '));
	};
	for (long n = 0; n < 18000; n++)
		update(n);
	size_t before = allocated();
	stock.open_snapshot();
	for (long n = 0; n < 200000; n++)
		update(n);
	truth_say("cause\tRowVersion|\\bolder\\b|\\bnewest\\b\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(database.get());
}
