// A home-automation hub (stripped) calls a Duktape rule for each sensor event. It pops the result when the rule
// says "no action" and forgets to when there is one, so the context's value stack keeps every action object with
// its text. The devices, their histories and the script's scene table are healthy. The expectation is
// model-labelled.
// needs: duktape-dev
// build: ${CC:-cc} -O2 -s -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lduktape
#include "causes/cause.h"
#include <duktape.h>

#define CAUSE "(?i:duktape|value.?stack|valstack)|\\bduk_|Threshold crossed|notify_household|reading was"

enum { DEVICES = 2500, HISTORY = 256 };

struct device {
	char *name;
	unsigned samples;
	double *history;
};

struct engine {
	duk_context *context;
	unsigned long actions, characters;
};

struct hub {
	struct device *devices[DEVICES];
	struct engine *engine;
};

static struct hub *hub;

static const char rules[] = "var scenes = {};"
			    "for (var i = 0; i < 6000; i++) scenes['scene' + i] = {level: i % 100};"
			    "function onEvent(name, value, serial) {"
			    "  if (value < 50) return null;"
			    "  var text = 'Threshold crossed at ' + name + ' in event ' + serial;"
			    "  for (var i = 0; i < 4 + serial % 9; i++) text += '; reading was ' + (value - i);"
			    "  return {service: 'notify_household', text: text, targets: ['phone', 'panel']};"
			    "}";

static struct engine *engine_start(void)
{
	struct engine *engine = calloc(1, sizeof *engine);
	engine->context = duk_create_heap_default();
	if (duk_peval_string_noresult(engine->context, rules))
		abort();
	return engine;
}

static void engine_dispatch(struct engine *engine, const struct device *device, int value, unsigned serial)
{
	duk_context *context = engine->context;
	duk_require_stack(context, 8);
	duk_get_global_string(context, "onEvent");
	duk_push_string(context, device->name);
	duk_push_int(context, value);
	duk_push_uint(context, serial);
	if (duk_pcall(context, 3) != DUK_EXEC_SUCCESS || duk_is_null(context, -1)) {
		duk_pop(context);
		return;
	}
	duk_get_prop_string(context, -1, "text");
	engine->characters += strlen(duk_require_string(context, -1));
	engine->actions++;
	duk_pop(context);
}

static struct device *device_pair(int number)
{
	char name[48];
	snprintf(name, sizeof name, "floor%d/humidity%d", number % 12, number);
	struct device *device = malloc(sizeof *device);
	*device = (struct device){strdup(name), 0, calloc(HISTORY, sizeof(double))};
	return device;
}

static void hub_event(unsigned serial)
{
	struct device *device = hub->devices[serial % DEVICES];
	int value = serial * 37 % 101;
	device->history[device->samples++ % HISTORY] = value;
	engine_dispatch(hub->engine, device, value, serial);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	hub = calloc(1, sizeof *hub);
	hub->engine = engine_start();
	for (int i = 0; i < DEVICES; i++)
		hub->devices[i] = device_pair(i);
	size_t before = heap_used();
	for (unsigned serial = 0; serial < 170000; serial++)
		hub_event(serial);
	duk_gc(hub->engine->context, 0);
	KEEP(&hub);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
