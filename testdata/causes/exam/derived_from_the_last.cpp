// A consumer derives each message's context from the previous message's instead of from the root, so its
// current_scope is the head of an endless chain of Scope nodes, each with a Baggage hidden in a std::any.
// build: ${CXX:-c++} -std=c++20 -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <any>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct Scope {
	std::shared_ptr<const Scope> outer;
	const char *key;
	std::any value;
};

struct Baggage {
	std::string trace;
	std::map<std::string, std::string> items;
};

struct Catalogue {
	std::vector<std::string> descriptions;
};

static std::shared_ptr<const Scope> with(std::shared_ptr<const Scope> outer, const char *key, std::any value)
{
	return std::make_shared<Scope>(std::move(outer), key, std::move(value));
}

struct Consumer {
	std::shared_ptr<const Scope> current_scope;

	void handle(int n)
	{
		Baggage baggage{"00-" + std::string(44, 'f') + std::to_string(n), {}};
		baggage.items["tenant"] = "tenant-with-a-long-name-" + std::to_string(n % 90);
		baggage.items["agent"] = std::string(80 + n % 100, 'u');
		current_scope = with(current_scope, "baggage", std::move(baggage));
		current_scope = with(current_scope, "deadline", long(n));
	}
};

static std::vector<std::function<void(int)>> subscribers;

int main(int, char **argv)
{
	truth_open(argv[1]);
	auto root = with(nullptr, "catalogue", Catalogue{std::vector(30000, std::string(340, 'c'))});
	subscribers.push_back([consumer = std::make_shared<Consumer>(root)](int n) { consumer->handle(n); });
	size_t before = allocated();
	std::thread([] {
		for (int n = 0; n < 66000; n++)
			for (auto &subscriber : subscribers)
				subscriber(n);
	}).join();
	truth_say("cause\tcurrent_scope|\\bouter\\b|\\bBaggage\\b|^(?!.*Catalogue).*\\bScope\\b\t%zu\t30\n",
	          allocated() - before);
	truth_ready();
	KEEP(&root);
	_exit(0); // destroying the chain would overflow the stack
}
