// MD5 (RFC 1321), by which OCaml tells one version of an interface from another.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { DIGEST_SIZE = 16 };

void md5_digest(const uint8_t *bytes, size_t size, uint8_t ret[DIGEST_SIZE]);
