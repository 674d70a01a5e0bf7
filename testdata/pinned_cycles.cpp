// build: ${CXX:-c++} -std=c++17 -g -O1 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
// A call and its recorder hold each other, and either may have the lower address. Old words in a few live bindings
// lead to half of the calls that are lost. Other calls hold themselves by design, and a table of timers has those.
#include "causes/cause.h"
#include <list>
#include <memory>
#include <vector>

enum { LOST = 2000, ALIVE = 500, BINDINGS = 10000 };

struct Recorder;

struct Call : std::enable_shared_from_this<Call> {
	std::shared_ptr<Recorder> recorder;
	std::vector<short> audio = std::vector<short>(2000, 1);
	long counters[8] = {};
};

struct Recorder {
	std::shared_ptr<Call> call;
};

struct Binding {
	long number;
	const Call *last_call;
};

std::list<Binding> bindings;
std::vector<Call *> timers;

static Call *make_call(bool recorder_first)
{
	auto recorder = recorder_first ? std::make_shared<Recorder>() : nullptr;
	auto call = std::make_shared<Call>();
	call->recorder = recorder ? recorder : std::make_shared<Recorder>();
	call->recorder->call = call;
	return call.get();
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < ALIVE; i++)
		timers.push_back(make_call(false));
	bindings.resize(BINDINGS);
	auto binding = bindings.begin();
	size_t before = heap_used();
	for (int i = 0; i < LOST; i++) {
		Call *call = make_call(i % 3 == 0);
		if (i % 2)
			binding++->last_call = call;
	}
	truth_say("cause\tis leaked: (1,000|9[89]\\d) \\S*Call\\S* .* 1,0[012]\\d more\t%zu\t4\n",
	          heap_used() - before);
	truth_ready();
}
