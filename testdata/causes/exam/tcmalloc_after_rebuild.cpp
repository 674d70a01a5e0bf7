// An index rebuild needed large scratch vectors once. They are freed, but tcmalloc keeps the pages on its free
// lists. The finished index is innocent.
// needs: libtcmalloc-minimal4
// build: ${CXX:-c++} -std=c++17 -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -l:libtcmalloc_minimal.so.4
#include "truth.h"
#include <map>
#include <vector>

#define CAUSE                                                                                                      \
	"(?i:page.?heap|\\bfreed?\\b.*(malloc|allocator|return|releas|resident)|(malloc|allocator).*\\b(freed?|"   \
	"cache[sd]?)\\b)"

extern "C" int MallocExtension_GetNumericProperty(const char *name, size_t *value);

static std::map<int, long> term_offsets;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < 120000; i++)
		term_offsets[i] = i * 8L;
	{
		std::vector<std::vector<int>> runs;
		for (int i = 0; i < 600; i++)
			runs.emplace_back(20000 + i * 20, i);
		KEEP(runs.data());
	}
	size_t idle = 0;
	MallocExtension_GetNumericProperty("tcmalloc.pageheap_free_bytes", &idle);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, (long)idle);
	truth_ready();
	_exit(0);
}
