// build: ${CXX:-c++} -std=c++17 -g -O1 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
// A call and its recorder hold each other, and either may have the lower address. Old words in the unused capacity
// of a live vector lead to half of the calls that are lost. Other calls are rightly alive, with weak ways back.
#include "causes/cause.h"
#include <memory>
#include <vector>

enum { LOST = 2000, ALIVE = 500 };

struct Recorder;

struct Call : std::enable_shared_from_this<Call> {
	std::shared_ptr<Recorder> recorder;
	std::vector<short> audio = std::vector<short>(2000, 1);
	long counters[8] = {};
};

struct Recorder {
	std::shared_ptr<Call> call;
	std::weak_ptr<Call> watched;
};

std::vector<std::shared_ptr<Call>> active, batch;

static std::shared_ptr<Call> make_call(bool recorder_first)
{
	auto recorder = recorder_first ? std::make_shared<Recorder>() : nullptr;
	auto call = std::make_shared<Call>();
	call->recorder = recorder ? recorder : std::make_shared<Recorder>();
	return call;
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < ALIVE; i++) {
		active.push_back(make_call(false));
		active.back()->recorder->watched = active.back();
	}
	batch.reserve(LOST / 2);
	size_t before = heap_used();
	for (int i = 0; i < LOST; i++) {
		auto call = make_call(i % 3 == 0);
		call->recorder->call = call;
		if (i % 2)
			batch.push_back(call);
	}
	KEEP(batch.data());
	batch.clear();
	truth_say("cause\tis leaked: (1,000|9[89]\\d) \\S*Call\\S* .* 1,0[012]\\d more\t%zu\t4\n",
	          heap_used() - before);
	truth_ready();
}
