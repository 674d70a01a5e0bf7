// Abseil's containers.
// build: ${CXX:-c++} -std=c++17 -g -O1 -DNDEBUG -I"$KIT" $FLAGS "$SRC" -o "$OUT" $(pkg-config --libs absl_{cord,flat_hash_map})
#include "items.h"

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <absl/strings/cord.h>

absl::flat_hash_map<int, Owned> flat;
absl::flat_hash_set<std::string> words;
absl::flat_hash_set<Item *> singles[N];
absl::node_hash_map<int, Owned> nodes;
absl::btree_map<long, Owned> tree;
absl::btree_set<std::string> small_trees[N];
absl::InlinedVector<Owned, 2> inlined[N];
absl::Cord cords[N / 10];

int main(int argc, char **argv)
{
	KEEP(&unused_twin);
	FILL("flat", 5 * N) AS("absl::flat_hash_map<int, std::unique_ptr<Item>> buckets", flat[i] = owned());
	FILL("flat", N) flat.erase(3 * i);
	FILL("words", N) AS("absl::flat_hash_set<std::string> buckets", words.insert(long_text(i)));
	FILL("singles", N) AS(R"(absl::flat_hash_set<Item \*> buckets)", singles[i].insert(new_item()));
	FILL("nodes", N) AS("absl::node_hash_map<int, std::unique_ptr<Item>> (node|buckets)", nodes[i] = owned());
	FILL("tree", 10 * N)
	AS("absl::btree_map<long, std::unique_ptr<Item>> node", tree[i * 7919 % 10007] = owned());
	FILL("small_trees", 3 * N)
	AS("absl::btree_set<std::string> node", small_trees[i * i % N].insert(long_text(i)));
	FILL("inlined", 2 * N) AS(R"(std::unique_ptr<Item>\[\])", inlined[i * i % N].push_back(owned()));
	static char page[3000] = "text";
	FILL("cords", 2 * N)
	AS("absl::Cord node", cords[i * i % (N / 10)].Append(absl::string_view(page, sizeof page)));
	tally_ready(argv[argc - 1]);
}
