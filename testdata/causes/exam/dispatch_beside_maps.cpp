// A dispatcher's Boost.MultiIndex table of trips is purged by a status that cancelled trips never get. It is 45%
// of the heap; the road graph, the tiles and the address book beside it are large and meant to be.
// needs: libboost1.81-dev
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>
#include <map>
#include <string>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

namespace mi = boost::multi_index;

struct Junction {
	float x, y;
	std::vector<Junction *> roads;
};
enum class Status { driving, paid, cancelled };

struct Trip {
	long id;
	Status status;
	std::string rider;
	std::vector<const Junction *> path;
};

using Trips = mi::multi_index_container<
	Trip, mi::indexed_by<mi::hashed_unique<mi::member<Trip, long, &Trip::id>>,
                             mi::ordered_non_unique<mi::member<Trip, Status, &Trip::status>>, mi::sequenced<>>>;

struct Dispatcher {
	std::vector<Junction> junctions;
	std::vector<std::vector<unsigned char>> tiles;
	std::map<std::string, const Junction *> addresses;
	Trips trips;
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto *city = new Dispatcher;
	const size_t count = 190000;
	city->junctions.resize(count);
	for (size_t i = 0; i < count; i++)
		for (size_t step : {1, 400, 189999})
			city->junctions[i].roads.push_back(&city->junctions[(i + step) % count]);
	city->tiles.assign(240, std::vector<unsigned char>(65536, 9));
	for (size_t i = 0; i < 80000; i++)
		city->addresses[std::to_string(i) + " Long Harbour Street"] = &city->junctions[i];
	size_t before = allocated();
	for (long id = 0; id % 500 || allocated() - before < before * 45 / 55; id++) {
		Trip trip{id,
		          id % 3 ? Status::cancelled : Status::paid,
		          "rider-account-" + std::to_string(id * 977),
		          {}};
		trip.path.assign(10 + id % 50, &city->junctions[id * 31 % count]);
		city->trips.insert(std::move(trip));
		city->trips.get<1>().erase(Status::paid);
	}
	truth_say("cause\t\\btrips\\b|\\bTrips?\\b\t%zu\t25\n", allocated() - before);
	truth_ready();
	KEEP(city);
}
