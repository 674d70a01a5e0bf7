// The kinds of rows. Those named here only list others: they are the tops of outlines.
#pragma once

#include "ui/browser/source.h"

// object_rows.c. An object's id is its place; these take a class, a branch, a site, or the owner's place.
extern const struct kind objects_of_class, leaks_of_class, objects_of_branch, objects_of_site;
extern const struct kind object_kind, owned_kind;

/** Sets the row's tone and its mark for a guessed type, from its place. */
void mark_by_object(const struct source *source, struct row *row);
/** What the object or the root is, in one line; and why it is alive. */
void describe_place(struct source *source, uint32_t place, struct text *ret);
void describe_life(struct source *source, uint32_t branch, struct text *ret);

// tree_rows.c
extern const struct kind all_types, all_roots, all_modules;

/** The object that stands for the branch; 0 if it has none. */
uint32_t largest_in_branch(const struct source *source, uint32_t number);

// table_rows.c
extern const struct kind all_leaks, all_sites, all_waste, all_threads, all_problems, all_referrers, all_plain_rows;

/** The figures, the name and the note of a row of a topic's table. Returns the row's item. */
uint32_t read_table_row(struct page *page, struct link origin, struct row *ret);
void list_table_rows(struct page *page, uint32_t unused, u32_vector *ret);
/** "3 struct job: 96 B of their own, 1.0 KiB with what they own". */
void describe_group(const struct row *row, const char *type, const char *evidence, struct text *ret);

// sheet_rows.c: the lines of a page that is no list.
extern const struct kind whole_sheet;
