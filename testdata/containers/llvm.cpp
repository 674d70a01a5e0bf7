// LLVM's containers.
// build: ${CXX:-c++} -std=c++17 -g -O1 -I"$KIT" -isystem "$(llvm-config-14 --includedir)" "$SRC" -o "$OUT" $(llvm-config-14 --link-static --ldflags --libs support) -ltinfo
#include "items.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

llvm::SmallVector<Owned, 2> small[N];
llvm::SmallString<16> texts[N];
llvm::DenseMap<unsigned, Owned> by_number;
llvm::DenseMap<int, Item *> emptied;
llvm::DenseMap<Item *, std::string> by_item;
llvm::SmallDenseMap<long, Owned, 4> small_maps[N];
llvm::DenseSet<Item *> item_set;
llvm::SmallPtrSet<Item *, 4> pointer_sets[N];
llvm::StringMap<Owned> by_name;
Item *keepers[N];

int main(int argc, char **argv)
{
	KEEP(&unused_twin);
	FILL("small", 2 * N) AS(R"(std::unique_ptr<Item>\[\])", small[i * i % N].push_back(owned()));
	FILL("texts", N) AS(R"(char\[\])", texts[i].assign(i, '\1'));
	FILL("by_number", N)
	AS("llvm::DenseMap<unsigned int, std::unique_ptr<Item>> buckets", by_number[i] = owned());
	FILL("by_item", N)
	AS(R"(llvm::DenseMap<Item \*, std::string> buckets)", by_item[new_item()] = long_text(i));
	FILL("small_maps", 2 * N)
	AS("llvm::SmallDenseMap<long, std::unique_ptr<Item>> buckets", small_maps[i * i % N][i - N] = owned());
	FILL("item_set", N) AS(R"(llvm::DenseSet<Item \*> buckets)", item_set.insert(new_item()));
	FILL("pointer_sets", 2 * N) AS(R"(Item \*\[\])", pointer_sets[i * i % N].insert(new_item()));
	FILL("by_name", N)
	AS("llvm::StringMap<std::unique_ptr<Item>> (node|buckets)", by_name[std::string(i + 1, 'k')] = owned());
	// An erased entry leaves its value behind.
	FILL("keepers", N) emptied[i] = keepers[i] = new_item();
	FILL(nullptr, N) emptied.erase(i);
	tally_ready(argv[argc - 1]);
}
