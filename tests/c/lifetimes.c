/* Outputs that outlive their parent, their handle, their thread and their process. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

static void child_outlives_parent_and_handle(void) {
  wirecol_decoder decoder = open_decoder();
  struct ArrowArray rows = decode_orders(decoder, 1000), column = *rows.children[0];
  struct ArrowSchema schema, field;
  OK(wirecol_decoder_schema(decoder, &schema, &error));
  field = *schema.children[0];
  rows.children[0]->release = NULL;
  schema.children[0]->release = NULL;
  rows.release(&rows);
  schema.release(&schema);
  CHECK(rows.release == NULL && schema.release == NULL);

  /* A block that had gone back to the pool would be written over here. */
  struct input in = orders(1000, 0);
  struct ArrowArray rejects;
  OK(wirecol_decode(decoder, &in.array, &in.schema, &rows, &rejects, &error));
  rows.release(&rows);
  rejects.release(&rejects);
  OK(wirecol_decoder_close(decoder, &error));

  CHECK(wirecol_allocated_bytes() > 0);
  for (int i = 0; i < 1000; i++) CHECK(((const int64_t *)column.buffers[1])[i] == 1 + i % 100);
  CHECK(strcmp(field.name, "id") == 0);
  column.release(&column);
  field.release(&field);
}

static void *release(void *array) {
  ((struct ArrowArray *)array)->release(array);
  return NULL;
}

static void release_from_other_threads(void) {
  wirecol_decoder decoder = open_decoder();
  for (int i = 0; i < 20; i++) {
    struct ArrowArray parts[2] = {decode_orders(decoder, 100)};
    parts[1] = *parts[0].children[1];
    parts[0].children[1]->release = NULL;
    pthread_t threads[2];
    for (int k = 0; k < 2; k++) CHECK(pthread_create(&threads[k], NULL, release, &parts[k]) == 0);
    for (int k = 0; k < 2; k++) pthread_join(threads[k], NULL);
  }
  OK(wirecol_decoder_close(decoder, &error));
}

static void stream_outlives_its_decoder_and_its_input(void) {
  wirecol_decoder decoder = open_decoder();
  wirecol_stream stream = open_stream(decoder);
  OK(wirecol_decoder_close(decoder, &error));
  char *piece = memcpy(malloc(6), "\x02\x08\x05\x02\x08\x06", 6);
  OK(wirecol_stream_feed(stream, piece, 6, 1, &error));
  memset(piece, 0xff, 6);
  free(piece);

  struct ArrowArray rows, none;
  int32_t state;
  OK(wirecol_stream_next(stream, &rows, NULL, &state, &error));
  CHECK(state == WIRECOL_STREAM_BATCH);
  OK(wirecol_stream_next(stream, &none, NULL, &state, &error));
  CHECK(state == WIRECOL_STREAM_DONE && none.release == NULL);
  OK(wirecol_stream_close(stream, &error));
  CHECK(rows.length == 2 && ((const int64_t *)rows.children[0]->buffers[1])[1] == 6);
  rows.release(&rows);
}

static void closing_a_stream_frees_batches_not_taken(void) {
  wirecol_decoder decoder = open_decoder();
  wirecol_stream stream = open_stream(decoder);
  static char input[3 * 50000];
  for (size_t i = 0; i < sizeof input; i += 3) memcpy(input + i, "\x02\x08\x05", 3);
  struct ArrowArray rows;
  int32_t state;
  OK(wirecol_stream_feed(stream, input, sizeof input, 1, &error));
  OK(wirecol_stream_next(stream, &rows, NULL, &state, &error));
  CHECK(state == WIRECOL_STREAM_BATCH && rows.length < 50000);
  rows.release(&rows);
  OK(wirecol_stream_close(stream, &error));
  OK(wirecol_decoder_close(decoder, &error));
}

static void forked_child_gets_a_status_and_can_release(void) {
  wirecol_decoder decoder = open_decoder();
  struct ArrowArray rows = decode_orders(decoder, 100), none;
  struct input in = orders(1, -1);
  pid_t child = fork();
  if (child == 0) {
    FAILS(wirecol_decode(decoder, &in.array, &in.schema, &none, NULL, &error), WIRECOL_BAD_STATE,
          "fork");
    rows.release(&rows);
    CHECK(live_inputs() == 0 && wirecol_version()[0] != '\0');
    _exit(0);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
  rows.release(&rows);
  OK(wirecol_decode(decoder, &in.array, &in.schema, &rows, NULL, &error));
  rows.release(&rows);
  OK(wirecol_decoder_close(decoder, &error));
}

void test_lifetimes(void) {
  RUN(child_outlives_parent_and_handle);
  RUN(release_from_other_threads);
  RUN(stream_outlives_its_decoder_and_its_input);
  RUN(closing_a_stream_frees_batches_not_taken);
  RUN(forked_child_gets_a_status_and_can_release);
}
