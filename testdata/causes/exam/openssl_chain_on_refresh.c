// A TLS front end refreshes each tenant's certificates on a timer. It adds the intermediate with
// SSL_CTX_add0_chain_cert and never clears the chain, so each tenant's SSL_CTX keeps one more parsed copy at every
// refresh. The routes and the ring of access records are healthy. The expectation is model-labelled.
// needs: libssl-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lssl -lcrypto
#include "causes/cause.h"
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#define CAUSE "tls_context|SSL_CTX|ssl_ctx_st|(?i:x509|certificate)|Harbour Intermediate|partner\\d*\\.harbour"

enum { TENANTS = 24, ROUTES = 900, RECORDS = 16384 };

struct route {
	struct route *next;
	char *prefix, *upstream;
};

struct identity {
	SSL_CTX *tls_context;
	unsigned refreshed;
};

struct tenant {
	char name[32];
	struct route *routes;
	struct identity identity;
};

struct access_record {
	struct tenant *tenant;
	char request[200];
};

static struct {
	struct tenant *tenants[TENANTS];
	struct access_record *recent[RECORDS];
	unsigned char *bundle;
	int bundle_size;
} front;

static void issue_bundle(void)
{
	EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
	X509 *issued = X509_new();
	X509_set_version(issued, X509_VERSION_3);
	X509_NAME *name = X509_get_subject_name(issued);
	X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"Harbour Intermediate", -1, -1,
	                           0);
	X509_set_issuer_name(issued, name);
	X509_gmtime_adj(X509_getm_notBefore(issued), 0);
	X509_gmtime_adj(X509_getm_notAfter(issued), 86400);
	X509_set_pubkey(issued, key);
	char permitted[8192];
	int length = 0;
	for (int i = 0; i < 60; i++)
		length += sprintf(permitted + length, "%spermitted;DNS:partner%d.harbour.test", i ? "," : "", i);
	X509_EXTENSION *constraints = X509V3_EXT_conf_nid(NULL, NULL, NID_name_constraints, permitted);
	if (!X509_add_ext(issued, constraints, -1) || !X509_sign(issued, key, NULL))
		abort();
	front.bundle_size = i2d_X509(issued, &front.bundle);
	X509_EXTENSION_free(constraints);
	X509_free(issued);
	EVP_PKEY_free(key);
}

static struct tenant *tenant_load(int number)
{
	struct tenant *tenant = calloc(1, sizeof *tenant);
	snprintf(tenant->name, sizeof tenant->name, "shop%d", number);
	tenant->identity.tls_context = SSL_CTX_new(TLS_server_method());
	for (int i = 0; i < ROUTES; i++) {
		char prefix[64];
		snprintf(prefix, sizeof prefix, "/%s/department/%d/", tenant->name, i);
		struct route *route = malloc(sizeof *route);
		*route = (struct route){tenant->routes, strdup(prefix), strdup("pool-general")};
		tenant->routes = route;
	}
	return tenant;
}

static void identity_refresh(struct identity *identity)
{
	const unsigned char *cursor = front.bundle;
	X509 *intermediate = d2i_X509(NULL, &cursor, front.bundle_size);
	if (!intermediate || (X509_get_extension_flags(intermediate) & EXFLAG_INVALID) ||
	    !SSL_CTX_add0_chain_cert(identity->tls_context, intermediate))
		abort();
	identity->refreshed++;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	issue_bundle();
	for (int i = 0; i < TENANTS; i++) {
		front.tenants[i] = tenant_load(i);
		identity_refresh(&front.tenants[i]->identity);
	}
	for (int i = 0; i < RECORDS; i++) {
		struct access_record *record = front.recent[i] = calloc(1, sizeof *record);
		record->tenant = front.tenants[i % TENANTS];
		snprintf(record->request, sizeof record->request, "GET %sitem/%d", record->tenant->routes->prefix,
		         i);
	}
	size_t before = heap_used();
	for (int tick = 0; tick < 140; tick++)
		for (int i = 0; i < TENANTS; i++)
			identity_refresh(&front.tenants[i]->identity);
	KEEP(&front);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
