/* The C side of from_ocaml.ml. */
#include <caml/mlvalues.h>
#include <heapinspect.h>

value snapshot(value label)
{
	HEAPINSPECT_SNAPSHOT(String_val(label));
	return Val_unit;
}
