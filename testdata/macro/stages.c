/* build: ${CC:-gcc} $FLAGS -g -O2 -Wall -Wextra -pedantic -Werror -I"$KIT/../client" -o "$OUT" "$SRC" */
/* Takes snapshots at three points, as C or as C++. It fails if it notices any of them. */
#include <heapinspect.h>

struct customer {
	struct customer *next;
	long id;
};

struct invoice {
	struct invoice *next;
	long amounts[5];
};

struct customer *customers;
struct invoice *invoices;

static void add_customers(int count)
{
	while (count--) {
		struct customer *customer = (struct customer *)calloc(1, sizeof *customer);
		customer->next = customers;
		customers = customer;
	}
}

static void add_invoices(int count)
{
	while (count--) {
		struct invoice *invoice = (struct invoice *)calloc(1, sizeof *invoice);
		invoice->next = invoices;
		invoices = invoice;
	}
}

static void drop_customers(int count)
{
	while (count--) {
		struct customer *customer = customers;
		customers = customer->next;
		free(customer);
	}
}

int main(void)
{
	signal(SIGCHLD, _exit);
	add_customers(100);
	HEAPINSPECT_SNAPSHOT("start");
	add_customers(250);
	add_invoices(70);
	HEAPINSPECT_SNAPSHOT("loaded");
	drop_customers(30);
	add_invoices(5);
	errno = EDOM;
	HEAPINSPECT_SNAPSHOT("a/b c");
	if (errno != EDOM || wait(NULL) != -1)
		return 1;
	add_invoices(1000);
	puts("done");
	return 0;
}
