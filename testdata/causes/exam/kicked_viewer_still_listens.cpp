// A map server unsubscribes a viewer who leaves but not one whom it kicks, so StyleFeed::listeners_ keeps a
// callback that holds each kicked Viewer and its buffers. The cache of tiles is the decoy.
// build: ${CXX:-c++} -std=c++17 -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <array>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

class StyleFeed
{
      public:
	using Ticket = std::list<std::function<void(int)>>::iterator;
	Ticket subscribe(std::function<void(int)> listener)
	{
		return listeners_.insert(listeners_.end(), std::move(listener));
	}
	void unsubscribe(Ticket ticket)
	{
		listeners_.erase(ticket);
	}
	void publish(int version)
	{
		for (auto &listener : listeners_)
			listener(version);
	}

      private:
	std::list<std::function<void(int)>> listeners_;
};

struct Tile {
	char zoom;
	std::vector<unsigned> geometry;
};

struct Viewer {
	int style = 0;
	std::map<std::string, std::string> options;
	std::vector<char> output;
	StyleFeed::Ticket ticket;
};

class MapServer
{
      public:
	void visit(bool enforce_quota)
	{
		auto &seat = seats_[dice_() % seats_.size()];
		bool kicked = enforce_quota && dice_() % 28 == 0;
		if (seat && !kicked)
			feed.unsubscribe(seat->ticket);
		seat = std::make_shared<Viewer>();
		seat->ticket = feed.subscribe([viewer = seat](int version) { viewer->style = version; });
		for (int left = 1 + dice_() % 7; left; left--)
			seat->options["layer" + std::to_string(left)] = std::string(dice_() % 80, 'v');

		auto tile = std::make_unique<Tile>();
		tile->zoom = dice_() % 18;
		for (int left = 10 + dice_() % 220; left; left--)
			tile->geometry.push_back(left * 4099);
		auto *bytes = reinterpret_cast<const char *>(tile->geometry.data());
		seat->output.reserve(1024 << dice_() % 3);
		seat->output.assign(bytes, bytes + tile->geometry.size() * sizeof(unsigned));
		tiles_[dice_() % 11000] = std::move(tile);
	}
	StyleFeed feed;

      private:
	std::minstd_rand dice_;
	std::array<std::shared_ptr<Viewer>, 250> seats_;
	std::unordered_map<unsigned, std::unique_ptr<Tile>> tiles_;
};

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	auto server = std::make_unique<MapServer>();
	size_t before = 0;
	for (int n = 0; n < 600000; n++) {
		if (n == 90000)
			before = heap_used();
		server->visit(before != 0);
		if (n % 50000 == 0)
			server->feed.publish(n);
	}
	truth_cause("\\blisteners_\\b", heap_used() - before);
	truth_ready();
	KEEP(server.get());
}
