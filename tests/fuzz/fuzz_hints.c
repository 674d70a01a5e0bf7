// The input is a line of a hints file. It must read the same as an editor might save it.
#include "base/text.h"
#include "fuzz.h"
#include "values/hints.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_TEXT plain = {0}, saved = {0};
	text_add(&plain, " ");
	text_add(&saved, "\xef\xbb\xbf\t");
	for (const char *at = (const char *)bytes; at < (const char *)bytes + size && *at; at++) {
		text_add_part(&plain, at, 1);
		text_add_part(&saved, *at == ' ' ? "\t " : at, *at == ' ' ? 2 : 1);
	}
	text_add(&saved, " \r");
	AUTO(hints_free) struct hints hints = {0};
	if (succeeded(hints_add(&hints, plain.items)) != succeeded(hints_add(&hints, saved.items)))
		abort();
	if (hints.list.count && (hints.list.count != 2 || hints.list.items[0].text != hints.list.items[1].text))
		abort();
	return 0;
}
