// A tile server's LRU, tile_cache_, has a budget of 2 MB, but charges each tile for its encoded bytes and then
// keeps the decoded mesh, some thirty times larger. Eviction works all the while. The gazetteer is the decoy.
// build: ${CXX:-c++} -std=c++17 -g -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

struct Vertex {
	float position[3], normal[3], texture[2];
};

struct Tile {
	unsigned key;
	size_t charge;
	std::weak_ptr<Tile> parent;
	std::vector<Vertex> mesh;
};

class TileCache
{
      public:
	std::shared_ptr<Tile> find(unsigned key)
	{
		std::lock_guard guard(lock_);
		auto found = by_key_.find(key);
		if (found == by_key_.end())
			return nullptr;
		recency_.splice(recency_.begin(), recency_, found->second);
		return recency_.front();
	}
	void insert(const std::shared_ptr<Tile> &tile)
	{
		std::lock_guard guard(lock_);
		if (by_key_.count(tile->key))
			return;
		by_key_[tile->key] = recency_.insert(recency_.begin(), tile);
		for (charged_ += tile->charge; charged_ > 2000000; recency_.pop_back()) {
			charged_ -= recency_.back()->charge;
			by_key_.erase(recency_.back()->key);
		}
	}

      private:
	std::mutex lock_;
	std::list<std::shared_ptr<Tile>> recency_;
	std::unordered_map<unsigned, std::list<std::shared_ptr<Tile>>::iterator> by_key_;
	size_t charged_ = 0;
};

class MapService
{
      public:
	MapService()
	{
		for (unsigned i = 0; i < 40000; i++)
			gazetteer_[i] = "Place " + std::to_string(i) + std::string(80 + i % 120, '.');
	}
	void serve(unsigned seed)
	{
		for (std::minstd_rand random(seed);;) {
			unsigned key = random() % (random() % 3 ? 40000 : 1000);
			auto tile = tile_cache_.find(key);
			if (!tile) {
				std::string encoded(120 + key * 37 % 600, 'a' + key % 26);
				tile = std::make_shared<Tile>(
					Tile{key, encoded.size(), tile_cache_.find(key / 4), {}});
				tile->mesh.reserve(encoded.size());
				for (char height : encoded)
					tile->mesh.push_back({{float(key), float(tile->mesh.size()), float(height)},
					                      {0, 0, 1},
					                      {}});
				tile_cache_.insert(tile);
			}
			std::string reply = gazetteer_.at(key);
			reply.append(reinterpret_cast<char *>(tile->mesh.data()),
			             tile->mesh.size() * sizeof(Vertex));
			if (++served > 90000)
				usleep(30000);
			sent += reply.size();
		}
	}
	std::atomic<size_t> served{0}, sent{0};

      private:
	std::map<unsigned, std::string> gazetteer_;
	TileCache tile_cache_;
};

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	mallopt(M_ARENA_MAX, 1);
	auto service = std::make_shared<MapService>();
	size_t before = heap_used();
	for (unsigned i = 1; i <= 4; i++)
		std::thread(&MapService::serve, service, i * 7717).detach();
	while (service->served < 90000)
		usleep(10000);
	truth_cause("tile_cache_|TileCache|recency_", heap_used() - before);
	truth_ready();
	_exit(0);
}
