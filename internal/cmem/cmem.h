/* Pooled blocks of C memory, and the release callbacks that free them. */
#ifndef WIRECOL_CMEM_H
#define WIRECOL_CMEM_H

#include <stddef.h>
#include <stdint.h>

#include "../../include/wirecol.h"

/* The payload starts this far into a block, which keeps it aligned for Arrow. */
#define WIRECOL_BLOCK_HEADER 64

/* The blocks of one output form a chain. Its first block counts the references. */
typedef struct wirecol_block {
  struct wirecol_block *next;
  size_t size; /* of the payload */
  int64_t references;
} wirecol_block;

/* Returns a block of at least `size` bytes, not zeroed, or NULL. */
wirecol_block *wirecol_cmem_take(size_t size);

/* Drops one reference; the last frees the whole chain. */
void wirecol_cmem_unref(wirecol_block *chain);

/* Release callbacks of structs whose private_data is a chain. They take no lock
 * and never enter Go, so they are safe on any thread and after fork(). */
void wirecol_cmem_release_array(struct ArrowArray *array);
void wirecol_cmem_release_schema(struct ArrowSchema *schema);

int64_t wirecol_cmem_allocated(void);
void wirecol_cmem_charge(int64_t delta);

#endif
