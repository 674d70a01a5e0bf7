// The objects that bulk.c has labelled, and whose containers are yet to be read.
#pragma once

#include "typing/writing/elevator.h"
#include "typing/writing/visitor.h"

/** Fill in the first member, and zero the rest. */
struct container_queue {
	struct visitor *visitor;
	struct pointer_queue holders; // the pointers that have led to them
	struct container_task *tasks; // one for each lane
};

/** Reads the containers of some holders, as the visitor would. What it leaves becomes the writer's work. */
void containers_run_round(struct container_queue *queue);

void containers_free(struct container_queue *queue);
