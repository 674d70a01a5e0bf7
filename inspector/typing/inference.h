// Types for the objects that declarations do not explain.
#pragma once

#include "typing/typer.h"

void inference_begin(struct typer *typer);
/** Keeps a fact that does not settle the object's type, to be judged with others like it. */
void inference_defer(struct typer *typer, const struct fact *given);
/** Judges what was deferred, and follows what that reveals, until nothing changes. */
void inference_run(struct typer *typer);
/** The same for the objects that are still untyped, of which nothing is known but their contents. */
void inference_sweep(struct typer *typer);
void inference_end(struct typer *typer);

/** pools.c: notes a pointer into a block that may hold many values. */
void pools_note(struct typer *typer, const struct fact *fact);
void pools_judge(struct typer *typer);
void pools_free(struct typer *typer);
