/* build: ${CC:-gcc} -g -O1 $FLAGS -I"$KIT" -o "$OUT" "$SRC" -lapr-1 */
/* APR pools: a server that makes a subpool for each request, and destroys only every second one. */
#include "truth.h"

#include <apr-1.0/apr_allocator.h>
#include <apr-1.0/apr_general.h>
#include <apr-1.0/apr_pools.h>

enum { REQUESTS = 600, SETTINGS = 3000, NODE_SIZE = 8192 };

struct setting {
	struct setting *next;
	char *key;
	long value;
};

apr_pool_t *config, *server, *unmanaged;
struct setting *settings;

static void read_settings(void)
{
	for (int i = 0; i < SETTINGS; i++) {
		struct setting *setting = apr_palloc(config, sizeof *setting);
		*setting = (struct setting){settings, apr_palloc(config, 40), i};
		snprintf(setting->key, 40, "a.setting.with.a.long.name.number.%d", i);
		memset(apr_palloc(config, 100), '#', 100); /* a comment, which nothing refers to */
		settings = setting;
		truth_say("object\t%p\t%zu\tstruct setting\n", (void *)setting, sizeof *setting);
	}
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	apr_initialize();
	apr_pool_create(&config, NULL);
	apr_pool_tag(config, "config");
	read_settings();
	apr_pool_create(&server, NULL);
	apr_pool_tag(server, "server");
	apr_pool_create_unmanaged(&unmanaged);
	apr_pool_tag(unmanaged, "unmanaged");
	apr_pool_t *requests[REQUESTS];
	for (int i = 0; i < REQUESTS; i++) {
		apr_pool_create(&requests[i], server);
		apr_pool_tag(requests[i], "request");
		memset(apr_palloc(requests[i], 500), 'r', 500);
	}
	for (int i = 0; i < REQUESTS; i += 2)
		apr_pool_destroy(requests[i]);
	memset(requests, 0, sizeof requests);
	KEEP(requests);
	truth_say("count\tapr\tAPR pool \"request\"\t%d\t0\n", REQUESTS / 2);
	truth_say("count\tapr\tAPR pool \"(config|server|unmanaged)\"\t3\t0\n");
	if (getenv("DAMAGE")) { /* the node that the pool's record lies in */
		apr_memnode_t *node = (apr_memnode_t *)((char *)config - APR_MEMNODE_T_SIZE);
		node->next->next = !strcmp(getenv("DAMAGE"), "cycle") ? node->next : (apr_memnode_t *)0x1230;
	}
	truth_ready();
}
