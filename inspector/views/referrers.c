// What points at one object: roots first, then objects by address. A row's item is the node that does.
#include "views/view.h"

static const struct column columns[] = {{"via"}, {"address", COLUMN_ADDRESS}, {"type"}, {"link"}, {0}};

static void add_referrers(const struct query *query, struct table *table, uint32_t target, uint32_t first,
                          uint32_t end)
{
	struct analysis *analysis = query->analysis;
	for (uint32_t node = first; node < end; node++) {
		pointers_each(pointer, analysis->graph, node) {
			if (pointer->target != target)
				continue;
			const struct root *root = graph_root(analysis->graph, node);
			uint64_t address = analysis_address(analysis, node);
			const char *via = pool_format(&table->pool, "%s%s", root ? root->name : "",
			                              query_pointer_name(query, node, pointer));
			table_add(table, node, TEXT(via), number_if(address, address),
			          TEXT(analysis_type_name(analysis, node)), TEXT(link_name(pointer->link)));
		}
	}
}

static struct error *answer(const struct query *query, struct table *table)
{
	const struct graph *graph = query->analysis->graph;
	uint32_t target;
	TRY(query_node(query, &target));
	add_referrers(query, table, target, graph->object_count, graph->node_count);
	add_referrers(query, table, target, 0, graph->object_count);
	table->if_empty = "Nothing points at it.";
	return NULL;
}

const struct view referrers_view = {.name = "referrers",
                                    .question = "what points at --address?",
                                    .flags = VIEW_ADDRESS,
                                    .columns = columns,
                                    .answer = answer};
