// The list of views.
#include "base/text.h"
#include "views/view.h"

const struct view *const all_views[] = {
#define VIEW(name) &name##_view,
#include "views/views.def"
	NULL,
};

const struct view *view_named(const char *name)
{
	for (const struct view *const *view = all_views; *view; view++)
		if (equal((*view)->name, name))
			return *view;
	return NULL;
}
