// What the C++ programs here put in their containers.
#pragma once
#include "tally.h"

#include <memory>
#include <string>

// Plain numbers of one size, so that only a declaration can tell which of them a block is.
struct Item {
	long numbers[5];
};
struct Twin {
	long numbers[5];
};

using Owned = std::unique_ptr<Item>;

constexpr int N = 200;

inline Item *new_item()
{
	Item *item;
	AS("Item", item = new Item());
	return item;
}

inline Owned owned()
{
	return Owned(new_item());
}

inline std::string long_text(int number)
{
	std::string text;
	AS(R"(char\[\])", text = std::string(40, '\1') + std::to_string(number));
	return text;
}

inline Twin unused_twin; // without a use of the type, the compiler leaves it out of the DWARF
