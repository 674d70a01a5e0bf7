/* Cancelled timers stay in the timer thread's own heap until their distant deadline, so their pooled slots are
 * never reused.
 * build: ${CXX:-c++} -std=c++20 -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "cause.h"
#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

struct TimerTask {
	TimerTask *next;
	long deadline;
	void (*run)(void *);
	void *argument;
	unsigned long id, version;
	char trace[16];
};
template <class T> struct SlotPool {
	struct Block {
		size_t used = 0;
		T items[256];
	};
	std::vector<Block *> blocks;
	std::vector<T *> spare;
	T *get()
	{
		if (!spare.empty()) {
			T *item = spare.back();
			spare.pop_back();
			return item;
		}
		if (blocks.empty() || blocks.back()->used == 256)
			blocks.push_back(new Block());
		return &blocks.back()->items[blocks.back()->used++];
	}
	static SlotPool &shared()
	{
		static auto *pool = new SlotPool;
		return *pool;
	}
};
class Clock
{
      public:
	TimerTask *schedule(long deadline)
	{
		std::lock_guard guard(lock);
		TimerTask *task = SlotPool<TimerTask>::shared().get();
		*task = {inbox, deadline, [](void *) {}, nullptr, ++serial, 1, {}};
		return inbox = task;
	}
	void cancel(TimerTask *task)
	{
		std::lock_guard guard(lock);
		task->version++;
	}
	void settle()
	{
		std::unique_lock guard(lock);
		changed.notify_all();
		changed.wait(guard, [&] { return !inbox; });
	}
	void loop()
	{
		std::vector<TimerTask *> deadlines;
		std::unique_lock guard(lock);
		for (;;) {
			while (TimerTask *task = inbox) {
				inbox = std::exchange(task->next, nullptr);
				deadlines.push_back(task);
				std::push_heap(deadlines.begin(), deadlines.end(),
				               [](auto a, auto b) { return a->deadline > b->deadline; });
			}
			changed.notify_all();
			changed.wait(guard);
		}
	}

      private:
	std::mutex lock;
	std::condition_variable changed;
	TimerTask *inbox = nullptr;
	unsigned long serial = 0;
};
struct Server {
	Clock clock;
	std::map<int, std::string> schemas;
};

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto *server = new Server;
	for (int i = 0; i < 3000; i++)
		server->schemas[i].assign(4000, 's');
	std::thread(&Clock::loop, &server->clock).detach();
	size_t before = heap_used();
	for (long call = 0; call < 600000; call++)
		server->clock.cancel(server->clock.schedule(call + 3600000));
	server->clock.settle();
	truth_cause("\\bdeadlines\\b|TimerTask", heap_used() - before);
	truth_ready();
	KEEP(server);
}
