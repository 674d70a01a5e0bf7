// Lookups use operator[] on a mutable nlohmann::json, which inserts an object and a null for every visitor. On
// jemalloc. The page templates are innocent.
// needs: nlohmann-json3-dev libjemalloc-dev clang
// build: clang++ -std=c++17 -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -O0 -ljemalloc
#include "truth.h"
#include <nlohmann/json.hpp>

#define CAUSE "feature_overrides|basic_json|nlohmann"

static long resident(void)
{
	char line[128];
	long kib = 0;
	FILE *status = fopen("/proc/self/status", "r");
	while (fgets(line, sizeof line, status))
		sscanf(line, "RssAnon: %ld", &kib);
	fclose(status);
	return kib * 1024;
}

struct Site {
	std::vector<std::string> templates;
	nlohmann::json feature_overrides;
};

static Site site;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < 1500; i++)
		site.templates.push_back("<html>" + std::string(4000, 'h'));
	site.feature_overrides["staff"]["new_checkout_flow"] = true;
	long before = resident(), enabled = 0;
	for (int i = 0; i < 170000; i++)
		enabled += site.feature_overrides["anonymous-visitor-" + std::to_string(i)]["new_checkout_flow"]
		                   .is_boolean();
	KEEP(enabled);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, resident() - before);
	truth_ready();
	_exit(0);
}
