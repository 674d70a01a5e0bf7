#pragma once

struct list {
	struct list *next;
	void *item;
};
