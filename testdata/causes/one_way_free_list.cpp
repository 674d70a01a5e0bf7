/* One thread takes blocks and others give them back to their own thread-local free lists, which nobody ever draws
 * from.
 * build: ${CXX:-c++} -std=c++20 -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

struct BlockCache {
	struct Block {
		alignas(16) char storage[240];
		Block *next;
	};
	Block *free_list = nullptr;
	void *take()
	{
		Block *block = free_list;
		if (!block)
			return calloc(1, sizeof(Block));
		free_list = block->next;
		return block;
	}
	void give(void *memory)
	{
		auto *block = static_cast<Block *>(memory);
		block->next = free_list;
		free_list = block;
	}
	static BlockCache &mine()
	{
		static thread_local BlockCache cache;
		return cache;
	}
};
struct Ticket {
	long batch;
	float weights[50];
};
struct Pipeline {
	std::vector<std::vector<float>> lookup_tables;
	std::mutex lock;
	std::condition_variable changed;
	std::deque<Ticket *> pending;
	void consume()
	{
		for (std::unique_lock guard(lock);;) {
			changed.wait(guard, [&] { return !pending.empty(); });
			for (; !pending.empty(); pending.pop_front())
				BlockCache::mine().give(pending.front());
			changed.notify_all();
		}
	}
	void produce(long batch)
	{
		std::unique_lock guard(lock);
		for (int i = 0; i < 200; i++)
			pending.push_back(new (BlockCache::mine().take()) Ticket{batch, {1}});
		changed.notify_all();
		changed.wait(guard, [&] { return pending.empty(); });
	}
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto *pipeline = new Pipeline;
	pipeline->lookup_tables.assign(12, std::vector<float>(260000, 1));
	for (int i = 0; i < 6; i++)
		std::thread(&Pipeline::consume, pipeline).detach();
	size_t before = heap_used();
	for (long batch = 0; batch < 900; batch++)
		pipeline->produce(batch);
	truth_cause("free_list|BlockCache", heap_used() - before);
	truth_ready();
	KEEP(pipeline);
}
