// Objects behind a base pointer, whose derived class is in a unit without DWARF.
// build: ${CXX:-c++} -O2 -DUNDESCRIBED -c "$SRC" -o "$OUT.o" && ${CXX:-c++} -g -O2 "$SRC" "$OUT.o" -o "$OUT"
#include <cstdio>

struct Shape {
	long id;
	double area;
};

Shape *make_shape(long id);

#ifdef UNDESCRIBED
struct Label : Shape {
	double x, y;
	const char *font;
	long size;
};

Shape *make_shape(long id)
{
	return new Label{{id, 2.5}, 1.5, 3.5, "a serif font", 12};
}
#else
Shape *shapes[100], *row;

int main()
{
	for (long i = 0; i < 100; i++)
		shapes[i] = make_shape(i + 1);
	row = new Shape[3]{{1, 1.5}, {2, 2.5}, {3, 3.5}};
	puts("ready");
	fflush(stdout);
	getchar();
}
#endif
