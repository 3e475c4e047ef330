#include "call.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* No real array is this long, and Go can make a slice of one that is. */
#define MAX_ITEMS ((size_t)1 << 43)

/* fork() copies only the calling thread, so in the child Go would wait for ever
 * on threads that are gone. */
static int forked;

static void note_fork(void) { forked = 1; }

__attribute__((constructor)) static void watch_for_fork(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

int call_forked(void) { return forked; }

static void fail(struct call *call, wirecol_status status, const char *subject, const char *fault) {
  if (call->status != WIRECOL_OK) return;
  call->status = status;
  wirecol_error *error = call->error;
  if (!error) return;
  error->index = error->position = error->offset = -1;
  error->code[0] = error->path[0] = '\0';
  snprintf(error->message, sizeof error->message, "%s %s", subject, fault);
}

struct call call_begin(wirecol_error *error) {
  struct call call = {.error = error};
  if (forked) {
    fail(&call, WIRECOL_BAD_STATE, "wirecol",
         "cannot run after fork() in the child of a process that had loaded it; start workers "
         "with spawn or forkserver, or first use wirecol after the fork");
  }
  return call;
}

static void release_array(struct ArrowArray *array) {
  if (array && array->release) array->release(array);
}

wirecol_status call_end(struct call *call) {
  release_array(&call->array);
  if (call->schema.release) call->schema.release(&call->schema);
  if (call->status != WIRECOL_OK) {
    release_array(call->rows);
    release_array(call->rejects);
  }
  return call->status;
}

void call_require(struct call *call, int present, const char *name) {
  if (!present) fail(call, WIRECOL_BAD_ARGUMENT, name, "is NULL");
}

static int is_live(struct call *call, int live, const char *name) {
  if (!live) fail(call, WIRECOL_BAD_ARGUMENT, name, "is NULL or already released");
  return live;
}

void call_take_array(struct call *call, struct ArrowArray *array, const char *name) {
  if (!is_live(call, array && array->release, name)) return;
  call->array = *array;
  array->release = NULL;
}

void call_take_schema(struct call *call, struct ArrowSchema *schema, const char *name) {
  if (!is_live(call, schema && schema->release, name)) return;
  call->schema = *schema;
  schema->release = NULL;
}

void *call_items(struct call *call, const void *items, size_t count, const char *name) {
  if (count == 0) return NULL;
  call_require(call, items != NULL, name);
  if (count > MAX_ITEMS) fail(call, WIRECOL_BAD_ARGUMENT, name, "has an impossible size");
  return (void *)items;
}

void call_output(struct call *call, void *output, size_t size, const char *name) {
  call_require(call, output != NULL, name);
  if (output) memset(output, 0, size);
}

void call_output_rows(struct call *call, struct ArrowArray *rows, struct ArrowArray *rejects,
                      const char *name) {
  call_output(call, rows, sizeof *rows, name);
  if (rejects) CALL_OUTPUT(call, rejects);
  if (rows == rejects) fail(call, WIRECOL_BAD_ARGUMENT, name, "and rejects are the same struct");
  call->rows = rows;
  call->rejects = rejects;
}

int call_sink(uintptr_t sink, uintptr_t context, const uint8_t *data, size_t size) {
  return ((wirecol_sink)sink)((void *)context, data, size);
}
