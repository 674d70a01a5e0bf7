#include "typing/facts/methods.h"

#include "debuginfo/variables.h"

enum { LONGEST_TABLE = 64, MAX_STRUCTS = 64 };

static void add_table(const struct graph *graph, uint64_t address, type_vector *ret)
{
	struct program *program = graph->heaps->program;
	struct variable table;
	if (!program_variable_at(program, address, &table) || !table.type)
		return;
	uint64_t size = table.type->kind == TYPE_ARRAY && type_is_record(table.type->target)
	                        ? table.type->target->size
	                        : table.end - address;
	for (uint64_t at = 0; at < min_u64(size, (uint64_t)LONGEST_TABLE * graph->word_size);
	     at += graph->word_size)
		program_function_pointees(program, program_word(program, address + at), ret);
}

struct type *const *methods_structs(struct methods *methods, uint64_t address)
{
	struct type **list = map_get_pointer(&methods->by_address, address);
	if (list)
		return list;
	type_vector found = {0};
	if (!program_function_pointees(methods->graph->heaps->program, address, &found))
		add_table(methods->graph, address, &found);
	struct type *structs[MAX_STRUCTS + 1] = {0};
	size_t count = 0;
	AUTO_MAP listed = {0};
	vector_each(type, &found)
		if ((*type)->kind == TYPE_STRUCT && count < MAX_STRUCTS && map_claim(&listed, (*type)->id))
			structs[count++] = *type;
	vector_free(&found);
	list = pool_copy(&methods->pool, structs, (count + 1) * sizeof(struct type *));
	map_put_pointer(&methods->by_address, address, list);
	return list;
}

bool methods_use(struct methods *methods, uint64_t address, const struct type *type)
{
	for (struct type *const *used = methods_structs(methods, address); *used; used++)
		if (*used == type)
			return true;
	return false;
}

void methods_free(struct methods *methods)
{
	map_free(&methods->by_address);
	pool_free(&methods->pool);
}
