#include "base/error.h"

struct error {
	char *message;
};

struct error *error_new(const char *format, ...)
{
	struct error *error = NEW(struct error);
	va_list arguments;
	va_start(arguments, format);
	error->message = string_vformat(format, arguments);
	va_end(arguments);
	return error;
}

const char *error_message(const struct error *error)
{
	return error->message;
}

void error_destroy(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
