// A stripped monitor deletes every event through a base with no virtual destructor. Heartbeats own nothing, but
// each CrashEvent leaks its vector of stack frames and their strings. The table of host states is the decoy.
// build: ${CXX:-c++} -std=c++17 -s -O2 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "causes/cause.h"
#include <list>
#include <memory>
#include <queue>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

struct Event {
	enum { Heartbeat, Crash } type = Heartbeat;
	std::string host;
	std::vector<std::string> tags;
};

struct Frame {
	int line;
	std::string symbol;
	bool inlined;
};

struct CrashEvent : Event {
	std::vector<Frame> frames;
};

struct HostState {
	bool healthy;
	std::vector<std::string> tags;
	std::list<float> loads;
};

class Monitor
{
      public:
	void receive(bool release_is_bad)
	{
		std::unique_ptr<Event> event;
		if (release_is_bad && dice_() % 30 == 0)
			event = read_crash();
		else
			event = std::make_unique<Event>();
		event->host = "node-" + std::to_string(dice_() % 9000) + ".fleet.example";
		for (int left = 1 + dice_() % 9; left; left--)
			event->tags.push_back("rack=" + std::string(dice_() % 140, 'a' + left));
		inbox_.push(std::move(event));
		if (inbox_.size() >= 200)
			drain();
	}

      private:
	std::unique_ptr<CrashEvent> read_crash()
	{
		static const char *const symbols[] = {"at com.acme.ledger.Posting.reconcile",
		                                      "at com.acme.ledger.Journal.append",
		                                      "at com.acme.dispatch.Invoker.proceed"};
		auto crash = std::make_unique<CrashEvent>();
		crash->type = Event::Crash;
		for (int depth = 8 + dice_() % 40; depth; depth--) {
			int line = dice_() % 900;
			std::string symbol = symbols[dice_() % 3];
			crash->frames.push_back(
				{line, symbol + "(Unknown Source:" + std::to_string(line) + ")", false});
		}
		return crash;
	}
	void drain()
	{
		for (; !inbox_.empty(); inbox_.pop()) {
			const Event &event = *inbox_.front();
			HostState state{event.type == Event::Heartbeat, event.tags, {}};
			for (int left = 1 + dice_() % 6; left; left--)
				state.loads.push_back(left * 0.3f);
			hosts_[event.host] = std::move(state);
		}
	}
	std::minstd_rand dice_;
	std::queue<std::unique_ptr<Event>> inbox_;
	std::unordered_map<std::string, HostState> hosts_;
};

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	Monitor monitor;
	for (int n = 0; n < 100000; n++)
		monitor.receive(false);
	size_t before = heap_used();
	for (int n = 0; n < 420000; n++)
		monitor.receive(true);
	truth_cause("com\\.acme|Unknown Source", heap_used() - before);
	truth_ready();
	KEEP(&monitor);
}
