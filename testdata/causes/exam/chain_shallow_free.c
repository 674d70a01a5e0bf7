// A verifier parses each peer's revocation list and frees the containing stack with sk_X509_CRL_free instead of
// sk_X509_CRL_pop_free, so every X509_CRL leaks with all of its revoked entries.
// needs: libssl-dev
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lcrypto
#include "truth.h"
#include <openssl/evp.h>
#include <openssl/x509.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct decision {
	struct decision *next;
	char subject[200];
	int allowed;
};

static struct {
	struct decision *rules;
	unsigned char *download;
	int download_length;
	long entries;
} verifier;

static void publish_list(void)
{
	EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
	X509_CRL *list = X509_CRL_new();
	X509_NAME *issuer = X509_NAME_new();
	ASN1_TIME *now = ASN1_TIME_set(NULL, 1700000000);
	ASN1_INTEGER *serial = ASN1_INTEGER_new();
	X509_NAME_add_entry_by_txt(issuer, "CN", MBSTRING_ASC, (const unsigned char *)"Example Devices", -1, -1, 0);
	X509_CRL_set_issuer_name(list, issuer);
	X509_CRL_set1_lastUpdate(list, now);
	for (long i = 1; i <= 400; i++) {
		X509_REVOKED *entry = X509_REVOKED_new();
		ASN1_INTEGER_set(serial, i * 982451653);
		X509_REVOKED_set_serialNumber(entry, serial);
		X509_REVOKED_set_revocationDate(entry, now);
		X509_CRL_add0_revoked(list, entry);
	}
	if (!X509_CRL_sign(list, key, NULL))
		abort();
	verifier.download_length = i2d_X509_CRL(list, &verifier.download);
	ASN1_INTEGER_free(serial);
	ASN1_TIME_free(now);
	X509_NAME_free(issuer);
	X509_CRL_free(list);
	EVP_PKEY_free(key);
}

__attribute__((noinline)) static void check_peer(void)
{
	const unsigned char *at = verifier.download;
	STACK_OF(X509_CRL) *lists = sk_X509_CRL_new_null();
	X509_CRL *list = d2i_X509_CRL(NULL, &at, verifier.download_length);
	if (!list)
		abort();
	sk_X509_CRL_push(lists, list);
	verifier.entries += sk_X509_REVOKED_num(X509_CRL_get_REVOKED(list));
	sk_X509_CRL_free(lists);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 50000; i++) {
		struct decision *rule = calloc(1, sizeof *rule);
		sprintf(rule->subject, "device-%d", i);
		rule->next = verifier.rules;
		verifier.rules = rule;
	}
	publish_list();
	size_t before = allocated();
	for (int i = 0; i < 520; i++)
		check_peer();
	truth_say("cause\t(?i)X509_CRL|x509_revoked|\\bCRLs?\\b|libcrypto|OpenSSL\t%zu\t30\n",
	          allocated() - before);
	truth_ready();
}
