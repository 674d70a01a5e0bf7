// The command lines that findings and the browser offer as the next step.
#pragma once

#include "base/pool.h"

struct view;

/** How to ask about one snapshot again. The parts that are not "" begin with a blank, but for the head. */
struct command {
	const char *head;     // what comes before new options: "heapinspect -p 12"
	const char *baseline; // what names the baseline
	const char *tail;     // what must come last: " --run -- ./tests"
};

/** The command with those options. They choose `view`, or none if it is NULL. */
const char *command_with(const struct command *command, const struct view *view, const char *options,
                         struct pool *pool);

/** The text in single quotes if a shell needs them. */
const char *shell_quote(struct pool *pool, const char *text);
