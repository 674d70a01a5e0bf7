// The grammar of a clause: a verb, what it takes, and options in any order.
#pragma once

#include "values/container.h"
#include "values/parser.h"

/** Reads what follows the subject. False if that is no verb. */
bool parse_clause(struct parser *parser, struct term subject, struct clause *ret);

/** Takes a name in quotes, in which {} stands for the described type, and {T} for the name of the type T. */
const char *parse_format(struct parser *parser);
