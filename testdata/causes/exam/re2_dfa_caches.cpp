// A scanner keeps patterns with bounded repeats, each with RE2's default budget, and their lazy DFA caches all fill
// up. The allow list is innocent.
// needs: libre2-dev
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lre2
#include "truth.h"
#include <memory>
#include <random>
#include <re2/re2.h>
#include <set>
#include <vector>

#define CAUSE "signatures|DFA|RE2|state_cache_|libre2"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

struct Scanner {
	std::set<std::string> allow_list;
	std::vector<std::unique_ptr<RE2>> signatures;
};

static Scanner scanner;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < 50000; i++)
		scanner.allow_list.insert("trusted-sample-identifier-" + std::to_string(i));
	std::minstd_rand random(1);
	std::string sample;
	for (int i = 0; i < 9000; i++)
		sample += "AC"[random() >> 8 & 1];
	long before = allocated();
	for (int i = 0; i < 48; i++) {
		scanner.signatures.push_back(std::make_unique<RE2>("[AC]*A[AC]{18}G" + std::to_string(i)));
		RE2::PartialMatch(sample, *scanner.signatures.back());
	}
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
