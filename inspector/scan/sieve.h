// Finding the words of objects that point at other objects, for one thread.
#pragma once

#include "scan/graph.h"

struct sieve;

/** The caller frees it. */
struct sieve *sieve_new(struct graph *graph);

/**
 * Appends the pointers of a range of objects, in order, and counts each object's in graph->first. Objects with
 * precise references are left out. Other threads may sieve other ranges, if all begin at multiples of 64.
 */
void sieve_objects(struct sieve *sieve, struct range objects, pointer_vector *ret);
