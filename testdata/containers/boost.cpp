// Boost's containers and smart pointers.
// build: ${CXX:-c++} -std=c++17 -g -O1 -I"$KIT" $FLAGS "$SRC" -o "$OUT"
#include "items.h"

#include <boost/circular_buffer.hpp>
#include <boost/container/deque.hpp>
#include <boost/container/flat_map.hpp>
#include <boost/container/list.hpp>
#include <boost/container/map.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/container/string.hpp>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <boost/make_shared.hpp>
#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index_container.hpp>
#include <boost/optional.hpp>
#include <boost/scoped_ptr.hpp>
#include <boost/unordered_map.hpp>
#if BOOST_VERSION >= 108100
#include <boost/unordered/unordered_flat_map.hpp>
boost::unordered_flat_map<int, Owned> open_table;
#endif

namespace hooks = boost::intrusive;
namespace indexes = boost::multi_index;

struct Record {
	int id;
	long age;
	Owned item;
};
struct Job {
	Owned item;
	hooks::list_member_hook<> unused, in_queue;
};
struct Timer : hooks::set_base_hook<> {
	int due;
	Owned item;
	bool operator<(const Timer &other) const
	{
		return due < other.due;
	}
};

boost::unordered_map<int, Owned> unordered;
boost::container::small_vector<Owned, 2> small[N];
boost::container::flat_map<int, Owned> flat;
boost::container::deque<Owned> queue;
boost::container::list<Owned> list;
boost::container::map<int, Owned> ordered;
boost::container::string texts[N];
boost::circular_buffer<Owned> ring;
boost::multi_index_container<
	Record, indexes::indexed_by<indexes::hashed_unique<indexes::member<Record, int, &Record::id>>,
                                    indexes::ordered_non_unique<indexes::member<Record, long, &Record::age>>>>
	records;
hooks::list<Job, hooks::member_hook<Job, hooks::list_member_hook<>, &Job::in_queue>> jobs;
hooks::set<Timer> timers;
boost::shared_ptr<Record> shared[N], adopted[N];
boost::scoped_ptr<Item> scoped[N];
boost::optional<Owned> optionals[N];

static void fill_containers()
{
	FILL("unordered", N)
	AS("boost::unordered_map<int, std::unique_ptr<Item>> (node|buckets|groups)", unordered[i] = owned());
#if BOOST_VERSION >= 108100
	FILL("open_table", N)
	AS("boost::unordered_flat_map<int, std::unique_ptr<Item>> buckets", open_table[i] = owned());
#endif
	FILL("small", 2 * N) AS(R"(std::unique_ptr<Item>\[\])", small[i * i % N].push_back(owned()));
	FILL("flat", N) AS(R"(.*pair<int, std::unique_ptr<Item>>\[\])", flat[i] = owned());
	FILL("queue", 5 * N)
	AS(R"(std::unique_ptr<Item>\[\]|boost::container::deque<.*> map)", queue.push_front(owned()));
	FILL("list", N) AS("boost::container::list<std::unique_ptr<Item>> node", list.push_back(owned()));
	FILL("ordered", N) AS("boost::container::map<int, std::unique_ptr<Item>> node", ordered[i] = owned());
	FILL("texts", N) AS(R"(char\[\])", texts[i].assign(i, '\1'));
	FILL("ring", N + 50) AS(R"(std::unique_ptr<Item>\[\])", ring.set_capacity(N), ring.push_back(owned()));
	FILL("records", N)
	AS("boost::multi_index_container(<Record> node| buckets)", records.insert({i, i % 9, owned()}));
	FILL("jobs", N) AS("Job", jobs.push_back(*new Job{owned()}));
	FILL("timers", N) AS("Timer", timers.insert(*new Timer{{}, i * 37 % N, owned()}));
}

int main(int argc, char **argv)
{
	KEEP(&unused_twin);
	fill_containers();
	FILL("shared", N)
	AS("boost::shared_ptr<Record> block", shared[i] = boost::make_shared<Record>(Record{i, 0, owned()}));
	FILL("adopted", N)
	{
		Record *record;
		AS("Record", record = new Record{i, 0, owned()});
		AS("boost::shared_ptr<Record> count", adopted[i].reset(record));
	}
	FILL("scoped", N) scoped[i].reset(new_item());
	FILL("optionals", N) optionals[i] = owned();
	tally_ready(argv[argc - 1]);
	_exit(0);
}
