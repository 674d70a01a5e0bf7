// Haskell values as text. Each function appends a short form, however large the value is.
#pragma once

#include "base/text.h"
#include "heapwalkers/ghc/ghc.h"

/** The closure that the pointer stands for, beyond evaluated thunks and CAFs. False if there is none. */
bool ghc_value(struct ghc *ghc, uint64_t pointer, struct closure *ret);

void ghc_show(struct ghc *ghc, uint64_t pointer, struct text *text);
/** A word that is no pointer. */
void ghc_show_word(struct ghc *ghc, uint64_t word, struct text *text);
void ghc_show_bytes(struct ghc *ghc, const struct closure *array, struct text *text);
