// Evaluates the module language, far enough to find the declaration of a type.
//
// A signature may hide how a type is represented, so each scope has another behind it: behind a .cmi lies the
// structure in the .cmt, behind `module M : S = E` lies E, and behind a functor's result lies its body, applied to
// the same argument. Whoever meets an abstract type looks behind, and so reads a .cmt only when it is needed.
#include "heapwalkers/ocaml/types/scopes.h"

#include "base/text.h"

enum { MODULE_TYPE_PATH, MODULE_TYPE_SIGNATURE, MODULE_TYPE_FUNCTOR, MODULE_TYPE_ALIAS };

static struct scope *resolve_module(struct catalog *catalog, struct scope *scope, const struct datum *path);

static struct scope *scope_new(struct catalog *catalog, struct scope *outer, const char *name,
                               struct scope contents)
{
	contents.name = name;
	contents.unit = outer->unit;
	contents.outer = outer;
	return pool_copy(&catalog->pool, &contents, sizeof contents);
}

struct scope *scope_of_unit(struct catalog *catalog, struct ocaml_unit *unit)
{
	if (unit && !unit->scope)
		unit->scope = pool_copy(&catalog->pool, &(struct scope){.name = unit->shown_name, .unit = unit},
		                        sizeof(struct scope));
	return unit ? unit->scope : NULL;
}

const struct datum *scope_signature(struct catalog *catalog, struct scope *scope)
{
	if (scope && scope == scope->unit->scope)
		return catalog_signature(catalog, scope->unit);
	return scope ? scope->signature : NULL;
}

static uint64_t item_key(const struct datum *signature, int kind, const char *name, const struct datum *stamp)
{
	return hash_pair(catalog_key("item", signature, stamp), hash_string(name) + kind);
}

/** With a stamp, the item of exactly that identifier. */
static const struct datum *find_item(struct catalog *catalog, struct scope *scope, enum item_kind kind,
                                     const char *name, const struct datum *stamp)
{
	const struct datum *signature = scope_signature(catalog, scope);
	uint64_t indexed = catalog_key("is indexed", signature, NULL);
	if (!map_get(&catalog->known, indexed)) {
		map_put(&catalog->known, indexed, true);
		datum_each(item, signature) {
			const struct datum *own_stamp = datum_at(datum_at(item, 0), 1);
			map_put_pointer(&catalog->known,
			                item_key(signature, datum_tag(item), item_name(item), own_stamp), item);
			// The last field tells of an item that `open struct` brought in, which no path can name.
			if (own_stamp && datum_number(datum_at(item, item->size - 1)) == 0)
				map_put_pointer(&catalog->known,
				                item_key(signature, datum_tag(item), item_name(item), NULL), item);
		}
	}
	return map_get_pointer(&catalog->known, item_key(signature, kind, name, stamp));
}

const struct datum *scope_find(struct catalog *catalog, struct scope *scope, enum item_kind kind, const char *name)
{
	return find_item(catalog, scope, kind, name, NULL);
}

struct scoped_item scope_find_included(struct catalog *catalog, struct scope *scope, enum item_kind kind,
                                       const char *name)
{
	struct scoped_item found = {0};
	datum_each(phrase, scope ? scope->phrases : NULL) {
		const struct datum *what = datum_at(phrase, 0);
		if (datum_tag(what) != PHRASE_INCLUDE)
			continue;
		struct scope *included =
			scope_of_source(catalog, scope, datum_at(datum_at(what, 0), 0), scope->name);
		const struct datum *item = scope_find(catalog, included, kind, name);
		found = item ? (struct scoped_item){.scope = included, .item = item} : found;
	}
	return found;
}

static struct scoped_item find_identifier(struct catalog *catalog, struct scope *scope, enum item_kind kind,
                                          const struct datum *identifier)
{
	for (; scope; scope = scope->outer) {
		if (kind == ITEM_MODULE && scope->argument && identifiers_equal(scope->parameter, identifier))
			return (struct scoped_item){.scope = scope->argument};
		const struct datum *item =
			find_item(catalog, scope, kind, identifier_name(identifier), datum_at(identifier, 1));
		if (item)
			return (struct scoped_item){.scope = scope, .item = item};
	}
	return (struct scoped_item){0};
}

struct scoped_item scope_resolve(struct catalog *catalog, struct scope *scope, enum item_kind kind,
                                 const struct datum *path)
{
	if (datum_tag(path) == PATH_IDENTIFIER)
		return find_identifier(catalog, scope, kind, datum_at(path, 0));
	if (datum_tag(path) != PATH_DOT)
		return (struct scoped_item){0};
	struct scope *holder = resolve_module(catalog, scope, datum_at(path, 0));
	return (struct scoped_item){.scope = holder,
	                            .item = scope_find(catalog, holder, kind, datum_text(datum_at(path, 1)))};
}

static struct scope *functor_new(struct catalog *catalog, struct scope *outer, const char *name,
                                 const struct datum *functor, bool is_source)
{
	const struct datum *parameter = datum_at(datum_at(datum_at(functor, 0), 0), 0);
	return scope_new(
		catalog, outer, name,
		(struct scope){.parameter = parameter, .body = datum_at(functor, 1), .is_body_source = is_source});
}

/** A new scope, unless the module type is an alias. */
static struct scope *scope_of_type(struct catalog *catalog, struct scope *scope, const struct datum *type,
                                   const char *name)
{
	for (int steps = 0; scope && datum_tag(type) == MODULE_TYPE_PATH && steps < 16; steps++) {
		struct scoped_item named = scope_resolve(catalog, scope, ITEM_MODULE_TYPE, datum_at(type, 0));
		scope = named.item ? named.scope : scope;
		type = datum_at(datum_at(datum_at(named.item, 1), 0), 0);
	}
	if (datum_tag(type) == MODULE_TYPE_ALIAS)
		return resolve_module(catalog, scope, datum_at(type, 0));
	if (datum_tag(type) == MODULE_TYPE_FUNCTOR)
		return functor_new(catalog, scope, name, type, false);
	const struct datum *signature = datum_tag(type) == MODULE_TYPE_SIGNATURE ? datum_at(type, 0) : NULL;
	return scope_new(catalog, scope, name, (struct scope){.signature = signature});
}

static struct scope *apply(struct catalog *catalog, struct scope *functor, struct scope *argument, const char *name)
{
	if (!functor || !functor->body)
		return NULL;
	struct scope *bound = scope_new(catalog, functor, name,
	                                (struct scope){.parameter = functor->parameter, .argument = argument});
	if (functor->is_body_source)
		return scope_of_source(catalog, bound, functor->body, name);
	struct scope *result = scope_of_type(catalog, bound, functor->body, name);
	if (datum_tag(functor->body) != MODULE_TYPE_ALIAS && result) {
		result->functor = functor;
		result->applied_to = argument;
	}
	return result;
}

// Evaluations are remembered. One that is under way answers NULL, which ends a cycle.
typedef struct scope *evaluator(struct catalog *catalog, struct scope *scope, const struct datum *what,
                                const char *name);

static struct scope *once(struct catalog *catalog, evaluator *evaluate, struct scope *scope,
                          const struct datum *what, const char *name)
{
	enum { MAX_KNOWN = 1 << 22 };
	uint64_t key = catalog_key("module", scope, what);
	struct scope **answer = map_get_pointer(&catalog->known, key);
	if (answer || !scope || catalog->known.count > MAX_KNOWN || !catalog_descend(catalog))
		return answer ? *answer : NULL;
	answer = POOL_NEW(&catalog->pool, struct scope *);
	map_put_pointer(&catalog->known, key, answer);
	*answer = evaluate(catalog, scope, what, name);
	catalog->depth--;
	return *answer;
}

static const char *qualify(struct catalog *catalog, const struct scope *scope, const char *name)
{
	return pool_format(&catalog->pool, "%.200s.%s", scope->name, name);
}

static struct scope *evaluate_item(struct catalog *catalog, struct scope *scope, const struct datum *item,
                                   const char *unused)
{
	const struct datum *type = datum_at(datum_at(item, 2), 0);
	const char *name = qualify(catalog, scope, item_name(item));
	struct scope *module = scope_of_type(catalog, scope, type, name);
	if (module && module->name == name) {
		module->holder = scope;
		module->item = item;
	}
	return module;
}

struct scope *scope_of_item(struct catalog *catalog, struct scope *scope, const struct datum *item)
{
	return item ? once(catalog, evaluate_item, scope, item, NULL) : NULL;
}

// Without the file of a library's main module, its aliases can still be told by the names that they stand for.
static struct scope *guess_alias(struct catalog *catalog, struct scope *library, const char *name)
{
	const char *prefix = library->unit->name;
	AUTO_FREE char *joined = string_format("%s%s%s", prefix, ends_with(prefix, "__") ? "" : "__", name);
	struct ocaml_unit *unit = library == library->unit->scope ? catalog_unit(catalog, joined) : NULL;
	return unit ? scope_of_unit(catalog, unit)
	            : scope_new(catalog, library, qualify(catalog, library, name), (struct scope){0});
}

static struct scope *evaluate_path(struct catalog *catalog, struct scope *scope, const struct datum *path,
                                   const char *unused)
{
	const struct datum *first = datum_at(path, 0);
	if (datum_tag(path) == PATH_IDENTIFIER && datum_tag(first) == IDENTIFIER_GLOBAL)
		return scope_of_unit(catalog, catalog_add_unit(catalog, identifier_name(first)));
	if (datum_tag(path) == PATH_APPLY) {
		struct scope *functor = resolve_module(catalog, scope, first);
		struct scope *argument = resolve_module(catalog, scope, datum_at(path, 1));
		if (!functor)
			return NULL;
		return apply(catalog, functor, argument,
		             pool_format(&catalog->pool, "%.200s(%.200s)", functor->name,
		                         argument ? argument->name : "_"));
	}
	struct scoped_item member = scope_resolve(catalog, scope, ITEM_MODULE, path);
	if (member.item)
		return scope_of_item(catalog, member.scope, member.item);
	if (member.scope && datum_tag(path) == PATH_DOT)
		return guess_alias(catalog, member.scope, datum_text(datum_at(path, 1)));
	return member.scope;
}

static struct scope *resolve_module(struct catalog *catalog, struct scope *scope, const struct datum *path)
{
	return once(catalog, evaluate_path, scope, path, NULL);
}

struct scope *scope_of_structure(struct catalog *catalog, struct scope *outer, const char *name,
                                 const struct datum *structure)
{
	return scope_new(catalog, outer, name,
	                 (struct scope){.signature = datum_at(structure, STRUCTURE_SIGNATURE),
	                                .phrases = datum_at(structure, STRUCTURE_ITEMS)});
}

static struct scope *evaluate_source(struct catalog *catalog, struct scope *scope, const struct datum *expression,
                                     const char *name)
{
	const struct datum *what = datum_at(expression, 0), *first = datum_at(what, 0);
	int tag = datum_tag(what), constraint = (int)catalog->format->constraint_tag;
	if (tag == MODULE_PATH)
		return resolve_module(catalog, scope, first);
	if (tag == MODULE_STRUCTURE)
		return scope_of_structure(catalog, scope, name, first);
	if (tag == MODULE_FUNCTOR)
		return functor_new(catalog, scope, name, what, true);
	if (tag == constraint)
		return scope_of_source(catalog, scope, first, name);
	if (tag < MODULE_APPLY || tag > constraint)
		return NULL;
	struct scope *argument = scope_of_source(catalog, scope, datum_at(what, 1), name);
	return apply(catalog, scope_of_source(catalog, scope, first, name), argument, name);
}

struct scope *scope_of_source(struct catalog *catalog, struct scope *scope, const struct datum *expression,
                              const char *name)
{
	return expression ? once(catalog, evaluate_source, scope, expression, name) : NULL;
}

static const struct datum *find_binding(const struct scope *structure, const struct datum *identifier)
{
	datum_each(phrase, structure->phrases) {
		const struct datum *what = datum_at(phrase, 0), *first = datum_at(what, 0);
		if (datum_tag(what) == PHRASE_MODULE &&
		    identifiers_equal(datum_at(datum_at(first, 0), 0), identifier))
			return first;
		datum_each(binding, datum_tag(what) == PHRASE_RECURSIVE_MODULES ? first : NULL)
			if (identifiers_equal(datum_at(datum_at(binding, 0), 0), identifier))
				return binding;
	}
	return NULL;
}

static struct scope *behind_member(struct catalog *catalog, const struct scope *scope)
{
	struct scope *holder = scope->holder;
	const struct datum *binding = find_binding(holder, datum_at(scope->item, 0));
	if (binding)
		return scope_of_source(catalog, holder, datum_at(binding, catalog->format->binding_expression),
		                       scope->name);
	struct scoped_item member = scope_find_included(catalog, holder, ITEM_MODULE, item_name(scope->item));
	if (!member.item) {
		member.scope = scope_behind(catalog, holder);
		member.item = scope_find(catalog, member.scope, ITEM_MODULE, item_name(scope->item));
	}
	return scope_of_item(catalog, member.scope, member.item);
}

static struct scope *look_behind(struct catalog *catalog, struct scope *scope)
{
	if (scope->holder)
		return behind_member(catalog, scope);
	if (scope->functor)
		return apply(catalog, scope_behind(catalog, scope->functor), scope->applied_to, scope->name);
	if (scope != scope->unit->scope || !catalog_structure(catalog, scope->unit))
		return NULL;
	struct scope *structure = scope_of_structure(catalog, scope, scope->name, scope->unit->structure);
	structure->outer = NULL; // the identifiers of one file mean nothing in another
	return structure;
}

struct scope *scope_behind(struct catalog *catalog, struct scope *scope)
{
	if (scope && !scope->has_looked_behind && catalog_descend(catalog)) {
		scope->has_looked_behind = true;
		scope->behind = look_behind(catalog, scope);
		catalog->depth--;
	}
	return scope ? scope->behind : NULL;
}
