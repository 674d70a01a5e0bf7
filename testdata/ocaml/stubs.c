// The C half of mixed.ml.
#include <caml/alloc.h>
#include <caml/bigarray.h>
#include <caml/callback.h>
#include <caml/custom.h>
#include <caml/memory.h>
#include <stdlib.h>
#include <string.h>

struct listener {
	long calls;
	value state;
};

static value registered;
struct listener *listener;

static void free_image(value image)
{
	free(*(void **)Data_custom_val(image));
}

static struct custom_operations image_operations = {"example.image", free_image};

value make_image(value size)
{
	value image = caml_alloc_custom(&image_operations, sizeof(void *), 0, 1);
	*(void **)Data_custom_val(image) = memset(malloc(Long_val(size)), 'i', Long_val(size));
	return image;
}

value register_static(value held)
{
	registered = held;
	caml_register_global_root(&registered);
	return Val_unit;
}

value register_listener(value held)
{
	listener = calloc(1, sizeof *listener);
	listener->state = held;
	caml_register_generational_global_root(&listener->state);
	return Val_unit;
}

value hold_and_call(value size, value function)
{
	CAMLparam1(function);
	CAMLlocal1(buffer);
	buffer = caml_alloc_string(Long_val(size));
	CAMLreturn(caml_callback(function, Val_unit));
}
