// Pointers that are wrong or disagree. A claim of `none` is met only by a block that stays untyped.
// build: ${CXX:-c++} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

struct Callback {
	void (*run)(int);
	long argument;
};
struct Switch {
	long id;
	bool is_on;
};
struct Shape {
	virtual ~Shape() = default;
	long corners = 4;
};
struct Empty {
};
struct Sprite {
	Shape shape;
	int layer = 2;
};
struct Apple {
	long count, weight;
};
struct Pear {
	long number, price;
};

// Each points at a block that has been freed and used again for numbers.
Callback *callback;
Switch *light;
Shape *shape;
Empty *empties;

// Two pointers lead to each, and the one that is followed first differs.
struct InnerFirst {
	Shape *shape;
	Sprite *sprite;
} inner_first;
struct OuterFirst {
	Sprite *sprite;
	Shape *shape;
} outer_first;
struct AppleFirst {
	Apple *apple;
	Pear *pear;
} apple_first;
struct PearFirst {
	Pear *pear;
	Apple *apple;
} pear_first;

template <class T> static T *numbers(long first, long second, size_t count = 2)
{
	long *block = (long *)live(count * sizeof(long), "none");
	block[0] = first;
	block[1] = second;
	return (T *)block;
}

static Sprite *new_sprite()
{
	return (Sprite *)truth_claim("object", new Sprite, sizeof(Sprite), "Sprite");
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	callback = numbers<Callback>(3, 0);
	light = numbers<Switch>(0, 27);
	shape = numbers<Shape>(0, 4);
	empties = numbers<Empty>(5, 6, 20);
	inner_first.shape = &(inner_first.sprite = new_sprite())->shape;
	outer_first.shape = &(outer_first.sprite = new_sprite())->shape;
	apple_first.pear = (Pear *)(apple_first.apple = numbers<Apple>(7, 8));
	pear_first.pear = (Pear *)(pear_first.apple = numbers<Apple>(7, 8));
	truth_ready();
}
