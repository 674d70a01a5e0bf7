// build: ${CXX:-g++} -std=c++17 -g -O1 -I"$KIT" -o "$OUT" "$SRC" $FLAGS
// A library's arena that is never reset, though the table in it is small: std::pmr's, or with -DPROTOBUF or -DLLVM
// another.
#include "truth.h"

#include <map>
#include <memory_resource>
#include <string>

enum { QUOTES = 200, TICKS = 100000 };

struct Quote {
	const char *text;
	long tick;
};

#if defined(PROTOBUF) || defined(LLVM)
#ifdef PROTOBUF
#include <google/protobuf/arena.h>
using Arena = google::protobuf::Arena;
template <class T> T *take(Arena &arena, size_t count)
{
	return Arena::CreateArray<T>(&arena, count);
}
static size_t bytes_of(Arena &arena)
{
	return arena.SpaceAllocated();
}
#else
#include <llvm/Support/Allocator.h>
using Arena = llvm::BumpPtrAllocator;
template <class T> T *take(Arena &arena, size_t count)
{
	return arena.Allocate<T>(count);
}
static size_t bytes_of(Arena &arena)
{
	return arena.getTotalMemory();
}
#endif

struct Feed {
	Arena scratch;
	Quote *quotes[QUOTES];

	void update(int instrument, long tick, const std::string &text)
	{
		quotes[instrument] = take<Quote>(scratch, 1);
		*quotes[instrument] = {strcpy(take<char>(scratch, text.size() + 1), text.c_str()), tick};
	}
	size_t bytes()
	{
		return bytes_of(scratch);
	}
};
static const char *const entry = "Quote";

#else
struct Counting : std::pmr::memory_resource {
	size_t bytes = 0;
	void *do_allocate(size_t size, size_t) override
	{
		bytes += size;
		return malloc(size);
	}
	void do_deallocate(void *block, size_t, size_t) override
	{
		free(block);
	}
	bool do_is_equal(const memory_resource &other) const noexcept override
	{
		return this == &other;
	}
} upstream;

struct Feed {
	std::pmr::monotonic_buffer_resource scratch{&upstream};
	std::pmr::map<int, std::pmr::string> quotes{&scratch};

	void update(int instrument, long, const std::string &text)
	{
		quotes.erase(instrument);
		quotes.emplace(instrument, text);
	}
	size_t bytes()
	{
		return upstream.bytes;
	}
};
static const char *const entry = "std::(pmr::)?map<.*node";
#endif

Feed *feed;

int main(int, char **argv)
{
	truth_open(argv[1]);
	feed = new Feed;
	for (long tick = 0; tick < TICKS; tick++)
		feed->update(tick % QUOTES, tick, "bid=101.25 ask=101.50 size=300 tick=" + std::to_string(tick));
	truth_say("retained\tfeed\t%zu\t1\n", feed->bytes());
	truth_say("count\tarena\t%s\t%d\t2\n", entry, QUOTES);
	truth_ready();
}
