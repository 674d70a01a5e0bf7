// Instances of templates that differ only in their arguments, for the ways in which compilers abbreviate DWARF.
// build: ${CXX:-g++} -std=c++17 -g -O1 $FLAGS -I"$KIT" -c "$SRC" -o templates.o && ${CXX:-g++} templates.o -o "$OUT"
#include "truth.h"

#include <map>
#include <vector>

namespace fruit
{
struct Apple {
	long a[5];
};

struct Pear {
	double p[5];
};

struct Plum {
	unsigned long p[5];
};

template <class T, int N, bool B, class... Rest> struct Crate {
	long labels[3];
};
} // namespace fruit

std::vector<fruit::Apple *> apples;
std::vector<fruit::Pear *> pears;
std::map<int, fruit::Plum *> plums;
fruit::Crate<const fruit::Apple *, -3, true> *first_crate;
fruit::Crate<void (*)(int, char &), 4, false, long[2], std::vector<int>> *second_crate;

template <class T> static T *make(const char *name)
{
	return static_cast<T *>(truth_claim("object", new T(), sizeof(T), name));
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 100; i++) {
		apples.push_back(make<fruit::Apple>("fruit::Apple"));
		pears.push_back(make<fruit::Pear>("fruit::Pear"));
		plums[i] = make<fruit::Plum>("fruit::Plum");
	}
	truth_claim("object", pears.data(), 1, R"(fruit::Pear \*\[\])");
	first_crate = make<std::remove_pointer_t<decltype(first_crate)>>(
		R"(fruit::Crate<const fruit::Apple \*, -3, true>)");
	second_crate = make<std::remove_pointer_t<decltype(second_crate)>>(
		R"(fruit::Crate<void \(\*\)\(int, char &\), 4, false, long\[2\], std::vector<int>>)");
	fruit::Pear *volatile in_hand = make<fruit::Pear>("fruit::Pear");
	truth_ready();
	return in_hand == nullptr;
}
