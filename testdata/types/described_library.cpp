// A program built without -g, with a static library that has DWARF. Its short strings point at their own bytes, as
// the library's struct does.
// build: ${CXX:-c++} -g -O1 -DLIBRARY -c "$SRC" -o "$OUT.o" && ${CXX:-c++} -O1 -I"$KIT" "$SRC" "$OUT.o" -o "$OUT"

void resolve(const char *name);

#ifdef LIBRARY
#include <cstdlib>
#include <cstring>

struct answer {
	answer *next;
	char *name;
	size_t length;
};

answer *last_answer;

void resolve(const char *name)
{
	size_t length = strlen(name);
	last_answer = (answer *)malloc(sizeof(answer) + length + 1);
	*last_answer = {nullptr, strcpy((char *)(last_answer + 1), name), length};
}
#else
#include "truth.h"

#include <string>
#include <unordered_map>

std::unordered_map<std::string, std::string> options;

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	resolve("the name of a host");
	for (int i = 0; i < 300; i++)
		options["--option-" + std::to_string(i)] = "yes";
	truth_ready();
}
#endif
