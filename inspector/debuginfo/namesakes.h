// Telling apart two structs that have one name, one size and the same names for their members.
//
// Each unit has its own copy of a header's struct, and these must become one type. But two files may also each
// define a `struct node { struct node *next; struct ... *item; }`, or a `struct list` that differs only in which
// node it leads to. So the two are walked side by side, nearest members first. What either unit only declares fits
// anything of its name.
#pragma once

#include "debuginfo/die.h"
#include "debuginfo/types.h"

/** Whether nothing shows the definitions of two structs or unions to be different types. */
bool namesakes_agree(struct type_table *table, Dwarf_Die *first, Dwarf_Die *second);
