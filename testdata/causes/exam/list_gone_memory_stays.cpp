// A nightly reconciliation builds a huge list with boost::fast_pool_allocator and destroys it. The nodes go back to
// the allocator's hidden singleton pool, which nobody tells to release its blocks.
// needs: libboost1.81-dev
// build: ${CXX:-c++} -std=c++17 -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"
#include <boost/pool/pool_alloc.hpp>
#include <list>
#include <string>
#include <unordered_map>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct Posting {
	long account, cents, booked;
	char reference[48];
};

struct Account {
	std::string holder;
	long balance = 0;
};

static std::unordered_map<long, Account> accounts;

__attribute__((noinline)) static void reconcile(long count)
{
	std::list<Posting, boost::fast_pool_allocator<Posting>> postings;
	for (long n = 0; n < count; n++)
		postings.push_back({n * 31 % 60000, n % 977, n, "standing order"});
	for (const Posting &posting : postings)
		accounts[posting.account].balance += posting.cents;
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	for (long n = 0; n < 60000; n++)
		accounts[n].holder.assign(120, 'h');
	size_t before = allocated();
	reconcile(500000);
	truth_say("cause\tsingleton_pool|fast_pool_allocator|boost::pool|simple_segregated_storage|\\bPosting\\b\t%"
	          "zu\t30\n",
	          allocated() - before);
	truth_ready();
}
