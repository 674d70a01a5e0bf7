// The damage that shows only once objects have types.
#pragma once

struct analysis;

/** Adds dangling pointers to the journal's problems, and to each overwritten header its likely cause. */
void damage_find(struct analysis *analysis);
