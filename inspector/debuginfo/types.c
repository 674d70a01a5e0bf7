#include "debuginfo/types.h"

#include "base/text.h"
#include "debuginfo/program.h"

#include <inttypes.h>

void types_warn_of_depth(struct type_table *table)
{
	journal_warn(table->program->journal,
	             "a type is nested more than %d levels deep, or its debug information is damaged; what lies "
	             "deeper has no type unless --hint gives it one",
	             MAX_TYPE_DEPTH);
}

void type_table_init(struct type_table *table, struct program *program, unsigned word_size)
{
	*table = (struct type_table){.program = program, .word_size = word_size};
	table->void_type = type_intern(table, &(struct type){.kind = TYPE_VOID, .name = "void"}, 0);
	table->char_type = type_intern(table, &(struct type){.kind = TYPE_CHAR, .name = "char", .size = 1}, 0);
	table->byte_type =
		type_intern(table, &(struct type){.kind = TYPE_CHAR, .name = "unsigned char", .size = 1}, 0);
	table->word_type = type_intern(
		table, &(struct type){.kind = TYPE_INTEGER, .name = "unsigned long", .size = word_size}, 0);
}

void type_table_free(struct type_table *table)
{
	vector_each(type, &table->all) {
		vector_free(&(*type)->composition.members);
		vector_free(&(*type)->composition.enumerators);
	}
	vector_free(&table->all);
	map_free(&table->by_identity);
	map_free(&table->by_entry);
	map_free(&table->by_name);
	map_free(&table->named_stems);
	map_free(&table->full_names);
	map_free(&table->agreeing_pairs);
	pool_free(&table->pool);
}

const char *type_bare_name(const struct type *type)
{
	static const char *const keywords[] = {"struct ", "union ", "enum "};
	for (size_t i = 0; i < LENGTH(keywords); i++)
		if (starts_with(type->name, keywords[i]))
			return type->name + strlen(keywords[i]);
	return type->name;
}

struct type *type_intern(struct type_table *table, const struct type *model, uint64_t layout)
{
	const char *bare = type_bare_name(model); // so that C and C++ agree on a shared header's struct
	uint64_t key = hash_pair(hash_pair(hash_string(bare), model->size << 8 | model->kind), layout);
	struct type *type = map_get_pointer(&table->by_identity, key);
	if (type)
		return type;
	type = pool_copy(&table->pool, model, sizeof *model);
	type->name = pool_intern(&table->pool, model->name);
	type->id = table->all.count;
	vector_push(&table->all, type);
	map_put_pointer(&table->by_identity, key, type);
	return type;
}

struct type *type_pointer_to(struct type_table *table, struct type *target)
{
	if (target->pointer)
		return target->pointer;
	const char *parameters = target->kind == TYPE_FUNCTION ? strstr(target->name, " (") : NULL;
	AUTO_FREE char *name =
		parameters ? string_format("%.*s (*)%s", (int)(parameters - target->name), target->name,
	                                   parameters + 1)
			   : string_format("%s%s", target->name, ends_with(target->name, "*") ? "*" : " *");
	struct type model = {.kind = TYPE_POINTER, .name = name, .size = table->word_size, .target = target};
	return target->pointer = type_intern(table, &model, target->id);
}

struct type *type_array_of(struct type_table *table, struct type *element, uint64_t count)
{
	uint64_t size;
	if (__builtin_mul_overflow(element->size, count, &size))
		size = count = 0;
	const struct type *innermost = element;
	while (innermost->kind == TYPE_ARRAY)
		innermost = innermost->target;
	AUTO_FREE char *name = string_format("%s[%.0" PRIu64 "]%s", innermost->name, count,
	                                     element->name + strlen(innermost->name));
	struct type model = {.kind = TYPE_ARRAY, .name = name, .size = size, .target = element, .count = count};
	return type_intern(table, &model, element->id);
}

struct type *type_opaque(struct type_table *table, const char *name)
{
	return type_intern(table, &(struct type){.kind = TYPE_OPAQUE, .name = name}, 0);
}

uint32_t scalar_alignment(const struct type_table *table, uint64_t size)
{
	return size ? min_u64(size & -size, table->word_size == 4 ? 4 : 16) : 1;
}
