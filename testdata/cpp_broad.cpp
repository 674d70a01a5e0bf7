// Enough containers for their reading to be split among threads, with all that a thread must leave to another:
// buffers that lie far from their holder, types that are met late, and words that only look like a buffer's
// pointer.
// build: ${CXX:-c++} -std=c++17 -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <map>
#include <optional>
#include <string>
#include <vector>

enum { RECORDS = 40000, SPARES = 400, NODE_HEADER = 4 * sizeof(void *) };

struct Item {
	long number, weight, height;
};

struct Spare {
	double amounts[5];
};

struct Rare {
	std::string remark;
	Item *item;
};

struct Record {
	std::string name, tag;
	std::vector<Item *> items;
	std::vector<std::string> lines;
	std::vector<Spare *> dropped;
	std::optional<std::string> former;
	std::vector<Rare> rare;
	Item *favourite = nullptr;
};

std::map<long, Record> records;
Spare *spares[SPARES];

static void claim(const std::string &text)
{
	truth_claim("object", text.data(), text.capacity() + 1, "char\\[\\]");
}

template <typename T> static void claim(const std::vector<T> &vector, const char *type)
{
	if (vector.capacity())
		truth_claim("object", vector.data(), vector.capacity() * sizeof(T), type);
}

static void fill(Record &record, long number)
{
	record.name = "a name too long to be kept in place " + std::to_string(number);
	record.items = {LIVE(Item), LIVE(Item)};
	record.lines.assign(2, std::string(40, 'l'));
	record.favourite = LIVE(Item);
	if (number % 10 == 0) {
		record.dropped = {nullptr, spares[number / 10 % SPARES]};
		record.dropped.pop_back();
	}
	if (number % 5000 == 4999)
		record.rare.push_back({std::string(60, 'r'), LIVE(Item)});
}

// What a short string and an empty optional have left over is a pointer to another record's name.
static void leave_stale_words(Record &record, const Record &other)
{
	const char *name = other.name.data();
	memcpy(record.tag.data() + sizeof name, static_cast<const void *>(&name), sizeof name);
	memcpy(static_cast<void *>(&record.former), static_cast<const void *>(&other.name), sizeof other.name);
}

__attribute__((noinline)) static void make_records()
{
	for (long i = 0; i < RECORDS; i++)
		fill(records[i * 7919 % RECORDS], i);
	for (long i = 0; i < RECORDS; i += 3)
		records[i].lines.emplace_back(300, 'g');
	for (long i = 0; i < RECORDS; i += 100)
		leave_stale_words(records[i], records[i + 1]);
	for (const auto &entry : records) {
		const Record &record = entry.second;
		truth_claim("object", reinterpret_cast<const char *>(&entry) - NODE_HEADER,
		            NODE_HEADER + sizeof entry, "std::map<long, Record> node");
		claim(record.name);
		claim(record.items, "Item \\*\\[\\]");
		claim(record.lines, "std::string\\[\\]");
		claim(record.dropped, "Spare \\*\\[\\]");
		claim(record.rare, "Rare\\[\\]");
		for (const std::string &line : record.lines)
			claim(line);
		for (const Rare &rare : record.rare)
			claim(rare.remark);
	}
}

int main(int argc, char **argv)
{
	truth_open(argv[argc - 1]);
	for (Spare *&spare : spares)
		spare = LIVE(Spare);
	truth_retained("spares");
	make_records();
	truth_retained("records");
	truth_ready();
}
