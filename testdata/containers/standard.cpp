// The standard library's containers, whichever library it is.
// build: ${CXX:-c++} -std=c++20 -g ${FLAGS:--O1} -pthread -I"$KIT" "$SRC" -o "$OUT"
#include "items.h"

#include <any>
#include <coroutine>
#include <deque>
#include <forward_list>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <variant>
#include <vector>
#if __has_include(<memory_resource>)
#include <memory_resource>
#define HAS_PMR
#endif

struct Holder {
	Owned item;
	std::string name;
	std::string_view kind = "a holder";
};
struct Small { // trivial to copy
	Item *item;
	long operator()() const
	{
		return item->numbers[0];
	}
};
struct Counting { // as small, but not trivial
	Item *item;
	explicit Counting(Item *to) : item(to)
	{
	}
	Counting(const Counting &other) : item(other.item)
	{
		item->numbers[0]++;
	}
	long operator()() const
	{
		return item->numbers[0];
	}
};
struct Large {
	Item *item;
	long more[8];
	long operator()() const
	{
		return item->numbers[0];
	}
};
struct Waiting {
	struct promise_type {
		Waiting get_return_object()
		{
			return {std::coroutine_handle<promise_type>::from_promise(*this)};
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<> handle;
};

__attribute__((noinline)) Waiting wait_with_item()
{
#ifdef __clang__ // whose debug information does not tell what a frame's pointers point at
	Owned item;
	AS("*", item = std::make_unique<Item>());
#else
	Owned item = owned();
#endif
	co_await std::suspend_always();
	item->numbers[0]++;
}

std::vector<std::string> lines;
std::vector<bool> flags;
std::deque<Owned> queue;
std::list<Holder> holders;
std::forward_list<Owned> chain;
std::map<std::string, Holder> by_name;
std::set<int> numbers;
std::unordered_map<int, Owned> by_number;
std::vector<std::shared_ptr<Holder>> shared, adopted;
std::vector<std::weak_ptr<Holder>> watchers;
std::vector<std::optional<Owned>> optionals;
std::vector<std::variant<long, std::string, Owned>> variants;
std::vector<std::function<long()>> callbacks;
std::vector<std::any> anything;
std::vector<std::promise<Owned>> promises;
std::vector<Waiting> waiting;
#ifdef HAS_PMR
std::pmr::map<int, std::pmr::vector<Owned>> polymorphic;
std::pmr::monotonic_buffer_resource arena;
std::pmr::list<std::pmr::vector<Owned>> in_arena(&arena);
#endif

static void fill_containers()
{
	FILL("lines", N) AS(R"(std::string\[\])", lines.push_back(long_text(i)));
	FILL("flags", 50 * N) AS(R"(unsigned long\[\])", flags.push_back(i % 2));
	FILL("queue", 8 * N)
	{
		AS(R"(std::unique_ptr<Item>\[\]|std::deque<.*> map)", queue.push_back(owned()));
		if (i % 2)
			queue.pop_front();
	}
	FILL("holders", N) AS("std::list<Holder> node", holders.push_back({owned(), long_text(i)}));
	FILL("chain", N) AS("std::forward_list<std::unique_ptr<Item>> node", chain.push_front(owned()));
	FILL("by_name", N) AS("std::map<std::string, Holder> node", by_name[long_text(i)].item = owned());
	FILL("numbers", N) AS("std::set<int> node", numbers.insert(i));
	FILL("by_number", N)
	AS("std::unordered_map<int, std::unique_ptr<Item>> (node|buckets)", by_number[i] = owned());
#ifdef HAS_PMR
	FILL("polymorphic", N)
	{
		AS("std::map<int, .*> node", polymorphic[i]);
		AS(R"(std::unique_ptr<Item>\[\])", polymorphic[i].push_back(owned()));
	}
	FILL(nullptr, N) in_arena.emplace_back().push_back(owned());
#endif
}

static void fill_wrappers()
{
	FILL("shared", N)
	{
		std::shared_ptr<Holder> holder;
		AS("std::shared_ptr<Holder> block", holder = std::make_shared<Holder>(Holder{owned(), ""}));
		AS(R"(std::shared_ptr<Holder>\[\])", shared.push_back(holder));
		watchers.push_back(holder);
	}
	FILL("adopted", N)
	{
		Holder *holder;
		std::shared_ptr<Holder> pointer;
		AS("Holder", holder = new Holder{owned(), ""});
		AS("std::shared_ptr<Holder> count", pointer.reset(holder));
		AS(R"(std::shared_ptr<Holder>\[\])", adopted.push_back(pointer));
	}
	FILL("optionals", N) AS(R"(std::optional<.*>\[\])", optionals.emplace_back(owned()));
	FILL("variants", N)
	{
		AS(R"(std::variant<.*>\[\])", variants.emplace_back(owned()), variants.emplace_back(long_text(i)),
		   variants.emplace_back(7L));
	}
	callbacks.reserve(3 * N), anything.reserve(2 * N), promises.reserve(N), waiting.reserve(N);
	FILL(nullptr, N)
	{
		AS(".*Small.*", callbacks.emplace_back(Small{new_item()}));
		AS(".*Counting.*", callbacks.emplace_back(Counting(new_item())));
		AS(".*Large.*", callbacks.emplace_back(Large{new_item(), {}}));
		AS("Large", anything.emplace_back(Small{new_item()}), anything.emplace_back(Large{new_item(), {}}));
		AS("std::.*", promises.emplace_back().set_value(owned()));
		AS(R"(wait_with_item\(\) frame)", waiting.push_back(wait_with_item()));
	}
}

int main(int argc, char **argv)
{
	KEEP(&unused_twin);
	fill_containers();
	fill_wrappers();
	tally_ready(argv[argc - 1]);
}
