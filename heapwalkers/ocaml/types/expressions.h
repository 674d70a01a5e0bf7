// The compiler's type expressions, for the files that turn them into types. The constants are tags and places in
// its own records.
#pragma once

#include "heapwalkers/ocaml/types/types.h"

enum form {
	FORM_VARIABLE,
	FORM_ARROW,
	FORM_TUPLE,
	FORM_NAMED,
	FORM_OBJECT,
	FORM_LINK = 6,
	FORM_VARIANT = 8,
	FORM_POLY = 10
};
enum { DECLARATION_PARAMETERS, DECLARATION_KIND = 2, DECLARATION_MANIFEST = 4 };
enum { LABEL_TYPE = 2 }; // or one more, after `ld_atomic`
enum { CONSTRUCTOR_ARGUMENTS = 1, CONSTRUCTOR_RESULT, ARGUMENTS_RECORD = 1 };
enum { ROW_PRESENT, ROW_EITHER };

enum { MAX_LINKS = 1000 }; // from one expression to another

/** What the identifiers and variables in a type expression stand for. */
struct bindings {
	struct scope *scope;
	size_t count;
	const struct datum *variables[MAX_TYPE_ARGUMENTS];
	struct ocaml_type *values[MAX_TYPE_ARGUMENTS];
};

/** What the expression is, once links are followed. Its tag is an `enum form`. */
const struct datum *expression_form(const struct datum *expression);
/** Binds a declaration's parameters to the arguments of the model. */
const struct bindings *bindings_new(struct catalog *catalog, struct scope *scope, const struct datum *parameters,
                                    const struct ocaml_type *arguments);
struct ocaml_type *expression_evaluate(struct catalog *catalog, const struct bindings *bindings,
                                       const struct datum *expression);
