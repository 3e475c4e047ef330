#include "cmem.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A fresh block costs a page fault every 4 KiB, which is more than decoding into
 * it, so freed blocks wait in a pool. Sizes are rounded up to one of four steps
 * per doubling, and each size has a few slots that are swapped atomically. */
enum {
  SMALLEST_BITS = 12,
  LARGEST_BITS = 25,
  STEPS = 4,
  SLOTS_PER_SIZE = 4,
  SLOTS = ((LARGEST_BITS - SMALLEST_BITS) * STEPS + 1) * SLOTS_PER_SIZE,
  POOL_BYTES = 64 << 20,
  HUGE_PAGE = 2 << 20
};

static wirecol_block *pool[SLOTS];
static int64_t pooled_bytes;
static unsigned eviction_cursor;
static int64_t allocated_bytes;

static int64_t add(int64_t *counter, int64_t delta) {
  return __atomic_add_fetch(counter, delta, __ATOMIC_ACQ_REL);
}

/* Rounds `size` up and returns its slots, or NULL if it is too large to pool. */
static wirecol_block **slots_for(size_t *size) {
  if (*size > (size_t)1 << LARGEST_BITS) return NULL;
  if (*size <= (size_t)1 << SMALLEST_BITS) {
    *size = (size_t)1 << SMALLEST_BITS;
    return pool;
  }
  int bits = 63 - __builtin_clzll(*size - 1);
  size_t base = (size_t)1 << bits, step = base / STEPS;
  size_t steps = (*size - base + step - 1) / step;
  *size = base + steps * step;
  return pool + ((bits - SMALLEST_BITS) * STEPS + steps) * SLOTS_PER_SIZE;
}

static wirecol_block *empty_slot(wirecol_block **slot) {
  if (!__atomic_load_n(slot, __ATOMIC_RELAXED)) return NULL;
  wirecol_block *block = __atomic_exchange_n(slot, NULL, __ATOMIC_ACQUIRE);
  if (block) add(&pooled_bytes, -(int64_t)block->size);
  return block;
}

/* A large block asks for huge pages, which take 512 times fewer faults. */
static void *allocate(size_t size) {
  void *memory;
  int huge = size >= 2 * HUGE_PAGE;
  if (posix_memalign(&memory, huge ? HUGE_PAGE : WIRECOL_BLOCK_HEADER, size)) return NULL;
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, size - size % HUGE_PAGE, MADV_HUGEPAGE);
#endif
  return memory;
}

wirecol_block *wirecol_cmem_take(size_t size) {
  wirecol_block **slots = slots_for(&size), *block = NULL;
  /* The next size up serves too: batches vary a little from one to the next. */
  for (int i = 0; slots && !block && i < 2 * SLOTS_PER_SIZE && slots + i < pool + SLOTS; i++) {
    block = empty_slot(slots + i);
  }
  if (!block) {
    if (!(block = allocate(WIRECOL_BLOCK_HEADER + size))) return NULL;
    block->size = size;
  }
  block->next = NULL;
  block->references = 1;
  add(&allocated_bytes, (int64_t)block->size);
  return block;
}

static void give_back(wirecol_block *block) {
  size_t size = block->size;
  add(&allocated_bytes, -(int64_t)size);
  wirecol_block **slots = slots_for(&size);
  if (!slots) {
    free(block);
    return;
  }
  /* Make room, so that sizes no longer asked for do not hold the pool for ever. */
  int64_t total = add(&pooled_bytes, (int64_t)size);
  for (int i = 0; total > POOL_BYTES && i < SLOTS; i++) {
    free(empty_slot(pool + __atomic_add_fetch(&eviction_cursor, 1, __ATOMIC_RELAXED) % SLOTS));
    total = add(&pooled_bytes, 0);
  }
  for (int i = 0; total <= POOL_BYTES && i < SLOTS_PER_SIZE; i++) {
    wirecol_block *none = NULL;
    if (__atomic_compare_exchange_n(slots + i, &none, block, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
      return;
    }
  }
  add(&pooled_bytes, -(int64_t)size);
  free(block);
}

void wirecol_cmem_unref(wirecol_block *chain) {
  if (add(&chain->references, -1) > 0) return;
  while (chain) {
    wirecol_block *next = chain->next;
    give_back(chain);
    chain = next;
  }
}

/* Every struct holds one reference, so a child that was moved out stays valid.
 * A struct may lie in its own chain: it is marked before the reference goes. */
void wirecol_cmem_release_array(struct ArrowArray *array) {
  for (int64_t i = 0; i < array->n_children; i++) {
    if (array->children[i]->release) array->children[i]->release(array->children[i]);
  }
  if (array->dictionary && array->dictionary->release) array->dictionary->release(array->dictionary);
  array->release = NULL;
  wirecol_cmem_unref(array->private_data);
}

void wirecol_cmem_release_schema(struct ArrowSchema *schema) {
  for (int64_t i = 0; i < schema->n_children; i++) {
    if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
  }
  if (schema->dictionary && schema->dictionary->release) schema->dictionary->release(schema->dictionary);
  schema->release = NULL;
  wirecol_cmem_unref(schema->private_data);
}

int64_t wirecol_cmem_allocated(void) { return add(&allocated_bytes, 0); }

void wirecol_cmem_charge(int64_t delta) { add(&allocated_bytes, delta); }
