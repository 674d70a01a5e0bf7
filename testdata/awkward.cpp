/* What is hard to show on a screen: long template names, a long list, a deep tree, and text that a terminal would
 * obey.
 * build: ${CXX:-c++} -g -O1 $FLAGS "$SRC" -o "$OUT"
 */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <sys/prctl.h>
#include <vector>

namespace company
{
namespace storage
{
struct Record {
	long fields[8];
};
} // namespace storage
} // namespace company

struct Link {
	Link *next;
	long number;
};

template <int depth> struct Level {
	Level<depth - 1> *inner = new Level<depth - 1>;
};

template <> struct Level<0> {
	char bottom[100000];
};

struct Note {
	char *text;
};

std::map<std::string, std::map<int, std::vector<company::storage::Record>>> catalogue;
Link *chain;
Level<20> *tower;
Note *note;

int main()
{
	for (int i = 0; i < 300; i++)
		catalogue[std::to_string(i)][i].resize(1);
	long length = getenv("LINKS") ? atol(getenv("LINKS")) : 50000;
	for (long i = 0; i < length; i++)
		chain = new Link{chain, i};
	tower = new Level<20>;
	note = new Note{strdup("\033]2;owned\a\n\xe2\x80\xae\xff \xe6\xbc\xa2 end")};
	prctl(PR_SET_NAME, "\033[2J\xe6\xbc\xa2\nname");

	puts("ready");
	fflush(stdout);
	while (getchar() != EOF) {
	}
}
