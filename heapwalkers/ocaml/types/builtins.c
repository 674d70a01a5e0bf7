// The types of the language, and the standard library's containers, whose files are often not at hand.
#include "base/text.h"
#include "heapwalkers/ocaml/types/types.h"

struct builtin {
	const char *name;
	enum ocaml_kind kind;
	const char *constants[2];
	const char *constructor;
	// A field's type is 'a or 'b, `self`, or another of these, which gets the same arguments if it takes any.
	struct {
		const char *label, *type;
	} fields[5];
	bool takes_arguments;
};

static const struct builtin builtins[] = {
	{"int", OCAML_INT},
	{"char", OCAML_CHAR},
	{"string", OCAML_STRING},
	{"bytes", OCAML_STRING},
	{"float", OCAML_FLOAT},
	{"bool", OCAML_BLOCKS, {"false", "true"}},
	{"unit", OCAML_BLOCKS, {"()"}},
	{"array", OCAML_ARRAY, .takes_arguments = true},
	{"lazy_t", OCAML_LAZY, .takes_arguments = true},
	{"list", OCAML_BLOCKS, {"[]"}, "::", {{"hd", "'a"}, {"tl", "self"}}, true},
	{"option", OCAML_BLOCKS, {"None"}, "Some", {{NULL, "'a"}}, true},
	{"ref", OCAML_BLOCKS, {0}, NULL, {{"contents", "'a"}}, true},
	{"Atomic.t", OCAML_BLOCKS, {0}, NULL, {{"contents", "'a"}}, true},
	{"Stack.t", OCAML_BLOCKS, {0}, NULL, {{"c", "list"}, {"len", "int"}}, true},
	{"Queue.t",
         OCAML_BLOCKS,
         {0},
         NULL,
         {{"length", "int"}, {"first", "Queue.cell"}, {"last", "Queue.cell"}},
         true},
	{"Queue.cell", OCAML_BLOCKS, {"Nil"}, "Cons", {{"content", "'a"}, {"next", "self"}}, true},
	{"Hashtbl.t",
         OCAML_BLOCKS,
         {0},
         NULL,
         {{"size", "int"}, {"data", "buckets"}, {"seed", "int"}, {"initial_size", "int"}},
         true},
	{"Hashtbl.bucketlist",
         OCAML_BLOCKS,
         {"Empty"},
         "Cons",
         {{"key", "'a"}, {"data", "'b"}, {"next", "self"}},
         true},
};

// A functor's key comes after the arguments that its type is written with.
static const struct builtin map_node = {
	.name = "Map",
	.kind = OCAML_BLOCKS,
	.constants = {"Empty"},
	.constructor = "Node",
	.fields = {{"l", "self"}, {"v", "'b"}, {"d", "'a"}, {"r", "self"}, {"h", "int"}}};
static const struct builtin set_node = {.name = "Set",
                                        .kind = OCAML_BLOCKS,
                                        .constants = {"Empty"},
                                        .constructor = "Node",
                                        .fields = {{"l", "self"}, {"v", "'a"}, {"r", "self"}, {"h", "int"}}};

static const char *const abbreviations[][2] = {
	{"Int.t", "int"},     {"Char.t", "char"},     {"String.t", "string"}, {"Bytes.t", "bytes"},
	{"Float.t", "float"}, {"Bool.t", "bool"},     {"Array.t", "array"},   {"Lazy.t", "lazy_t"},
	{"List.t", "list"},   {"Option.t", "option"},
};

struct ocaml_type *builtin_type(struct catalog *catalog, const char *name, const struct ocaml_type *arguments)
{
	for (size_t i = 0; i < LENGTH(abbreviations); i++)
		name = equal(name, abbreviations[i][0]) ? abbreviations[i][1] : name;
	for (const struct builtin *builtin = builtins; builtin < builtins + LENGTH(builtins); builtin++) {
		if (!equal(name, builtin->name))
			continue;
		struct ocaml_type model = builtin->takes_arguments ? *arguments : (struct ocaml_type){0};
		model.kind = builtin->kind;
		model.builtin = builtin;
		model.head = pool_intern(&catalog->pool, name);
		model.is_standard = true;
		model.name = ocaml_type_spell(catalog, name, &model);
		model.module =
			strchr(name, '.') ? pool_intern_part(&catalog->pool, name, strcspn(name, ".")) : NULL;
		return ocaml_type_intern(catalog, builtin, model);
	}
	return NULL;
}

static bool has_value(struct catalog *catalog, struct scope *scope, const char *name)
{
	return scope_find(catalog, scope, ITEM_VALUE, name);
}

static struct ocaml_type *tree_type(struct catalog *catalog, struct scope *scope, const struct builtin *node,
                                    struct ocaml_type model, const char *key)
{
	AUTO_FREE char *name = string_format("%s.t", scope->name);
	model.name = ocaml_type_spell(catalog, name, &model);
	model.arguments[model.argument_count++] = ocaml_type_named(catalog, scope, key);
	model.kind = node->kind;
	model.builtin = node;
	model.head = pool_intern(&catalog->pool, node->name);
	model.is_standard = true;
	model.module = scope->unit->shown_name;
	return ocaml_type_intern(catalog, scope, model);
}

static struct ocaml_type *bare_tree(struct catalog *catalog, const struct builtin *node, const char *name)
{
	return ocaml_type_intern(catalog, node,
	                         (struct ocaml_type){.kind = node->kind,
	                                             .name = name,
	                                             .module = node->name,
	                                             .head = pool_intern(&catalog->pool, node->name),
	                                             .is_standard = true,
	                                             .builtin = node});
}

struct ocaml_type *builtin_without_arguments(struct catalog *catalog, const char *head)
{
	uint64_t key = catalog_key("without arguments", head, NULL);
	struct ocaml_type *type = map_get_pointer(&catalog->known, key);
	if (type)
		return type;
	struct ocaml_type unknown = {.argument_count = starts_with(head, "Hashtbl.") ? 2 : 1};
	type = equal(head, map_node.name)   ? bare_tree(catalog, &map_node, "_ Map.t")
	       : equal(head, set_node.name) ? bare_tree(catalog, &set_node, "Set.t")
	                                    : builtin_type(catalog, head, &unknown);
	map_put_pointer(&catalog->known, key, type);
	return type;
}

struct ocaml_type *builtin_container(struct catalog *catalog, struct scope *scope,
                                     const struct ocaml_type *arguments)
{
	size_t count = arguments->argument_count;
	if (count == 1 && has_value(catalog, scope, "min_binding_opt") &&
	    has_value(catalog, scope, "find_last_opt"))
		return tree_type(catalog, scope, &map_node, *arguments, "key");
	if (count == 0 && has_value(catalog, scope, "min_elt_opt") && has_value(catalog, scope, "find_last_opt"))
		return tree_type(catalog, scope, &set_node, *arguments, "elt");
	// Tables of ephemerons have all that plain ones have, and more, but other buckets.
	if (count != 1 || !has_value(catalog, scope, "replace_seq") || has_value(catalog, scope, "stats_alive"))
		return NULL;
	struct ocaml_type both = {.argument_count = 2,
	                          .arguments = {ocaml_type_named(catalog, scope, "key"), arguments->arguments[0]}};
	return builtin_type(catalog, "Hashtbl.t", &both);
}

static struct ocaml_type *field_type(struct catalog *catalog, struct ocaml_type *type, const char *name)
{
	if (name[0] == '\'')
		return type->arguments[name[1] - 'a'];
	if (equal(name, "self"))
		return type;
	struct ocaml_type arguments = {.argument_count = type->argument_count};
	memcpy(arguments.arguments, type->arguments, sizeof arguments.arguments);
	if (!equal(name, "buckets"))
		return builtin_type(catalog, name, &arguments);
	struct ocaml_type bucket = {.argument_count = 1,
	                            .arguments = {builtin_type(catalog, "Hashtbl.bucketlist", &arguments)}};
	return builtin_type(catalog, "array", &bucket);
}

void builtin_complete(struct catalog *catalog, struct ocaml_type *type)
{
	const struct builtin *builtin = type->builtin;
	type->constants = pool_copy(&catalog->pool, builtin->constants, sizeof builtin->constants);
	type->constant_count = !!builtin->constants[0] + !!builtin->constants[1];
	VECTOR(struct ocaml_field) fields = {0};
	for (size_t i = 0; i < LENGTH(builtin->fields) && builtin->fields[i].type; i++)
		vector_push(&fields,
		            (struct ocaml_field){.label = builtin->fields[i].label,
		                                 .type = field_type(catalog, type, builtin->fields[i].type)});
	if (!fields.count)
		return;
	struct constructor constructor = {.name = builtin->constructor, .count = fields.count};
	constructor.fields = pool_adopt(&catalog->pool, &fields);
	type->constructors = pool_copy(&catalog->pool, &constructor, sizeof constructor);
	type->constructor_count = 1;
}
