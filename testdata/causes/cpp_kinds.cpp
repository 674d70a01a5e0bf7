/* Ways in which a C++ program holds too much, one for each $CAUSE. A table of fonts is there to distract from it.
 * build: ${CXX:-c++} -std=c++17 -g -O1 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

constexpr int ENTRIES = 5000;

std::vector<std::vector<char>> fonts;

struct Record {
	long id;
	char body[1990];
};

std::vector<Record *> by_arrival;
std::map<long, Record *> by_id;
std::vector<std::unique_ptr<Record>> store;

static const char *owner_and_indexes()
{
	for (long i = 0; i < ENTRIES; i++)
		by_id[i] = by_arrival.emplace_back(store.emplace_back(new Record{i}).get());
	return "^store keeps 5,000 Record.*also held by by_(id|arrival)\\S* and by_(id|arrival)";
}

struct Session {
	std::shared_ptr<Session> pending_handler;
	char buffer[2000];
};

std::vector<std::shared_ptr<Session>> connected;
std::vector<Session *> timers;

static const char *kept_by_its_timer()
{
	for (int i = 0; i < ENTRIES + 500; i++) {
		auto session = std::make_shared<Session>();
		session->pending_handler = session;
		timers.push_back(session.get());
		if (i % 11 == 0)
			connected.push_back(session);
	}
	return "^timers keeps 5,000 Session.*of all 5,500, connected keeps 500";
}

struct Texture {
	char pixels[2000];
};

std::map<int, std::weak_ptr<Texture>> texture_cache;

static const char *expired_entries()
{
	for (int i = 0; i < ENTRIES; i++)
		texture_cache[i] = std::make_shared<Texture>();
	return "^texture_cache keeps 5,000 Texture.*expired";
}

struct Row {
	std::vector<long> cells;
};

std::vector<Row> rows;

static const char *unused_capacity()
{
	rows.resize(ENTRIES);
	for (Row &row : rows) {
		row.cells.reserve(250);
		row.cells.push_back(1);
	}
	return "^rows keeps 5,000 Row.*9\\d% of it is unused capacity";
}

struct Header {
	std::shared_ptr<char[]> buffer;
	const char *value;
	size_t length;
};

std::vector<Header> headers;

static const char *small_slices()
{
	for (int i = 0; i < ENTRIES; i++) {
		std::shared_ptr<char[]> buffer(new char[2048]());
		headers.push_back({buffer, buffer.get() + 100, 20});
	}
	return "^headers keeps 5,000 Header.*a slice of 20 B pins each buffer of 2.0 KiB";
}

struct Widget {
	long state[40];
};

struct Subscription {
	Widget *widget;
	char filter[2000];
};

std::vector<std::unique_ptr<Subscription>> subscriptions;

static const char *dangling_entries()
{
	std::vector<std::unique_ptr<Widget>> widgets;
	for (int i = 0; i < ENTRIES; i++)
		subscriptions.emplace_back(new Subscription{widgets.emplace_back(new Widget).get()});
	return "^subscriptions keeps 5,000 Subscription.*their \\.widget points at freed memory";
}

struct Job {
	std::shared_ptr<Job> parent;
	std::vector<std::shared_ptr<Job>> children;
	char log[1000];
};

static const char *counted_cycles()
{
	for (int i = 0; i < ENTRIES / 2; i++) {
		auto job = std::make_shared<Job>();
		for (int j = 0; j < 3; j++)
			job->children.emplace_back(std::make_shared<Job>())->parent = job;
	}
	return "^is leaked: 2,(49\\d|500) Job .*in cycles through Job\\.children.*Job\\.parent";
}

int main(int argc, char **argv)
{
	const std::map<std::string, const char *(*)()> causes = {
		{"owner_and_indexes", owner_and_indexes}, {"kept_by_its_timer", kept_by_its_timer},
		{"expired_entries", expired_entries},     {"unused_capacity", unused_capacity},
		{"small_slices", small_slices},           {"dangling_entries", dangling_entries},
		{"counted_cycles", counted_cycles}};
	truth_open(argv[argc - 1]);
	fonts.assign(12, std::vector<char>(200000, 1));
	size_t before = heap_used();
	const char *pattern = causes.at(getenv("CAUSE"))();
	truth_cause(pattern, heap_used() - before);
	truth_ready();
}
