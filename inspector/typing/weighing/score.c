#include "typing/weighing/score.h"

const char *weight_meaning(enum weight weight)
{
	static const char *const table[] = {
		"no other type matches it as well",
#define WEIGHT(name, bits, meaning) meaning,
#include "typing/weighing/weights.def"
#undef WEIGHT
	};
	return table[weight];
}
