/* build: g++ -std=c++17 -g -O2 -fPIC -shared -I"$KIT" -o "$OUT.so" "$HERE/operators.cpp"; gcc -o "$OUT" "$SRC" */
/* run: "$OUT" "$OUT.so" "$TRUTH" */
/* A C program that loads C++ privately, as an interpreter loads an extension. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	dlclose(dlopen("libm.so.6", RTLD_NOW));
	int (*run)(const char *) = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "run");
	return run(argv[2]);
}
