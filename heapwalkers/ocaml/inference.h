// Types for the blocks that no declaration reaches. inference.c tells how they are found.
#pragma once

#include "heapwalkers/ocaml/ocaml.h"

/** What is known about the place where a value was found. */
struct context {
	const struct ocaml_function *function; // whose frame or closure has it; else NULL
	bool is_captured;                      // by a closure
	struct ocaml_unit *unit;               // of the nearest function or variable that leads to it; or NULL
};

struct verdict {
	struct ocaml_type *type; // NULL if the evidence is not clear
	const char *variable;    // its name in the context's function; likewise
};

/** Zeroed but for `ocaml`, it is ready. */
struct inference {
	struct ocaml *ocaml;
	struct map verdicts;   // by context and fingerprint
	struct map candidates; // lists of them, by context or by header
	bool has_listed_declarations;
	size_t trials;
	struct pool pool;
};

struct verdict ocaml_infer(struct inference *inference, struct context context, uint64_t value);
void ocaml_inference_free(struct inference *inference);

// matching.c

enum { MISMATCH = -1 };

/** How much of the value and of what it leads to speaks for the type; or MISMATCH. */
int ocaml_match(struct ocaml *ocaml, struct ocaml_type *type, uint64_t value);
/** A hash of the shapes near the value. Values that share it most likely have the same type. */
uint64_t ocaml_fingerprint(struct ocaml *ocaml, uint64_t value);
/** The standard container whose invariants the value keeps, with unknown arguments; or NULL. */
struct ocaml_type *ocaml_recognise_container(struct ocaml *ocaml, uint64_t value);
