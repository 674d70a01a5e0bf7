// build: ${CXX:-g++} -std=c++17 -g ${FLAGS:--O2} -I"$KIT" -o "$OUT" "$SRC"
// Allocates in every way that C++ has. Each line of the truth is a function, a line, and the blocks that it made.
#include "truth.h"

#include <map>
#include <memory>
#include <new>
#include <string>
#include <vector>

#define MAKE(name, count, ...)                                                                                     \
	for (int i = (truth_say("%s\t%d\t%d\n", name, __LINE__, count), 0); i < (count); i++)                      \
	__VA_ARGS__

struct alignas(128) Wide {
	char bytes[128];
};

void *kept[1000], **next_kept = kept;
std::map<int, long> prices;
std::shared_ptr<long> shared[20];
std::string texts[21];
std::vector<int> numbers[22];
static volatile size_t too_much = SIZE_MAX / 4;

namespace shop
{
__attribute__((noinline)) void operators()
{
	MAKE("shop::operators", 11, *next_kept++ = new long);
	MAKE("shop::operators", 12, *next_kept++ = new char[100]);
	MAKE("shop::operators", 13, *next_kept++ = new (std::nothrow) long);
	MAKE("shop::operators", 14, *next_kept++ = new Wide);
	MAKE("shop::operators", 15, *next_kept++ = new (std::nothrow) Wide[3]);
}

__attribute__((noinline)) void containers()
{
	MAKE("shop::containers", 19, prices[i] = i);
	MAKE("shop::containers", 20, shared[i] = std::make_shared<long>(i));
	MAKE("shop::containers", 21, texts[i].append(100, 'x'));
	MAKE("shop::containers", 22, numbers[i].push_back(i));
	KEEP(0);
}
} // namespace shop

static bool failure_throws()
{
	try {
		*next_kept = new char[too_much];
	} catch (const std::bad_alloc &) {
		return true;
	}
	return false;
}

extern "C" int run(const char *truth)
{
	truth_open(truth);
	shop::operators();
	shop::containers();
	*next_kept = new Wide;
	KEEP(next_kept);
	delete static_cast<Wide *>(*next_kept);
	if (failure_throws())
		truth_ready();
	return 0;
}

int main(int, char **argv)
{
	return run(argv[1]);
}
