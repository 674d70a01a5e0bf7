// Types for the blocks that no declaration reaches. inference.c tells how they are found.
#pragma once

#include "heapwalkers/ocaml/ocaml.h"

/** What is known about the place where a value was found. */
struct context {
	const struct ocaml_function *function; // whose frame or closure has it; else NULL
	bool is_captured;                      // by a closure
	const struct ocaml_class *class;       // whose object has it; else NULL
	struct ocaml_unit *unit;               // of the nearest function or variable that leads to it; or NULL
};

struct verdict {
	struct ocaml_type *type; // NULL if the evidence is not clear
	const char *variable;    // its name in the context's function or class; likewise
};

/** Which dead blocks the collector has yet to sweep. */
struct sweep {
	bool is_known;
	uint64_t pointer; // OCaml 4: those above it; 0 if it is not sweeping
	unsigned colour;  // OCaml 5: those of this colour
};

/** Zeroed but for the first two, it is ready. */
struct inference {
	struct ocaml *ocaml;
	struct sweep sweep;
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
/** The same for just the block and those that it points at. */
int ocaml_match_near(struct ocaml *ocaml, struct ocaml_type *type, uint64_t value);
/** The type that the value has been given so far, or NULL. */
struct ocaml_type *ocaml_known_type(struct ocaml *ocaml, uint64_t value);
/** A hash of the shapes near the value. Values that share it most likely have the same type. */
uint64_t ocaml_fingerprint(struct ocaml *ocaml, uint64_t value);

// containers.c

/** The standard container whose invariants the value keeps, with unknown arguments; or NULL. */
struct ocaml_type *ocaml_recognise_container(struct ocaml *ocaml, uint64_t value);

// garbage.c

struct sweep ocaml_find_sweep(struct ocaml *ocaml);
/** Whether what a dead block pointed at may have been freed, so that the target is a stranger in its place. */
bool ocaml_may_dangle(const struct inference *inference, uint64_t holder, uint64_t target);
/** NULL unless the evidence is clear. */
struct ocaml_type *ocaml_type_of_garbage(struct inference *inference, uint64_t value);
