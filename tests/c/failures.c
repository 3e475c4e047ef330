/* Panics, failed allocations and failing sinks cost one handle, and nothing more. */
#include <dirent.h>

#include "guest.h"

#define FAILED_HANDLE(call) FAILS(call, WIRECOL_BAD_STATE, "can only be closed")

static void check_only_one_decoder_failed(wirecol_decoder victim, wirecol_decoder bystander) {
  struct input in = orders(10, -1);
  struct ArrowArray rows;
  FAILED_HANDLE(wirecol_decode(victim, &in.array, &in.schema, &rows, NULL, &error));
  OK(wirecol_decoder_close(victim, &error));
  rows = decode_orders(bystander, 10);
  rows.release(&rows);
  OK(wirecol_decoder_close(bystander, &error));
}

static void panic_fails_one_decoder(void) {
  wirecol_decoder victim = open_decoder(), bystander = open_decoder();
  struct input in = orders(10, -1);
  struct ArrowArray rows;
  wirecol_test_panic();
  FAILS(wirecol_decode(victim, &in.array, &in.schema, &rows, NULL, &error), WIRECOL_INTERNAL,
        "nil pointer");
  CHECK(live_inputs() == 0 && rows.release == NULL);
  check_only_one_decoder_failed(victim, bystander);
}

static void failed_allocation_fails_one_decoder(void) {
  wirecol_decoder victim = open_decoder(), bystander = open_decoder();
  struct input in = orders(10, 2);
  struct ArrowArray rows, rejects;
  wirecol_test_fail_allocations(1);
  FAILS(wirecol_decode(victim, &in.array, &in.schema, &rows, &rejects, &error), WIRECOL_INTERNAL,
        "out of memory");
  wirecol_test_fail_allocations(0);
  CHECK(live_inputs() == 0 && rows.release == NULL && rejects.release == NULL);
  check_only_one_decoder_failed(victim, bystander);
}

static void failed_allocation_in_a_worker_fails_one_stream(void) {
  wirecol_decoder decoder = open_decoder();
  wirecol_stream stream = open_stream(decoder);
  struct ArrowArray rows;
  int32_t state;
  wirecol_test_fail_allocations(1);
  OK(wirecol_stream_feed(stream, "\x02\x08\x05", 3, 1, &error));
  FAILS(wirecol_stream_next(stream, &rows, NULL, &state, &error), WIRECOL_INTERNAL, "out of memory");
  wirecol_test_fail_allocations(0);
  FAILED_HANDLE(wirecol_stream_next(stream, &rows, NULL, &state, &error));
  OK(wirecol_stream_close(stream, &error));
  rows = decode_orders(decoder, 10);
  rows.release(&rows);
  OK(wirecol_decoder_close(decoder, &error));
}

static void failed_allocation_fails_one_encoder(void) {
  wirecol_encoder victim = open_encoder(), bystander = open_encoder();
  struct input in = ids(3);
  struct ArrowArray messages;
  wirecol_test_fail_allocations(1);
  FAILS(wirecol_encode(victim, &in.array, &in.schema, &messages, &error), WIRECOL_INTERNAL,
        "out of memory");
  wirecol_test_fail_allocations(0);
  OK(wirecol_encoder_close(victim, &error));

  in = ids(3);
  OK(wirecol_encode(bystander, &in.array, &in.schema, &messages, &error));
  CHECK(messages.length == 3 && memcmp(messages.buffers[2], "\x08\x01\x08\x02", 4) == 0);
  messages.release(&messages);
  OK(wirecol_encoder_close(bystander, &error));
}

static int files_in_scratch_directory(void) {
  DIR *directory = opendir(scratch_directory);
  int count = 0;
  while (readdir(directory)) count++;
  closedir(directory);
  return count;
}

static void writer_that_panicked_leaves_no_file(void) {
  char path[4096];
  snprintf(path, sizeof path, "%s/panicked.orc", scratch_directory);
  remove(path);
  int files_before = files_in_scratch_directory();
  struct input in = ids(10);
  wirecol_orc_writer writer;
  OK(wirecol_orc_open_path(path, &in.schema, NULL, 0, &writer, &error));
  wirecol_test_panic();
  FAILS(wirecol_orc_write(writer, &in.array, &error), WIRECOL_INTERNAL, "nil pointer");
  FAILS(wirecol_orc_close(writer, &error), WIRECOL_BAD_STATE, "discarded");
  CHECK(files_in_scratch_directory() == files_before);
}

/* Takes whatever comes until `*full` is set. */
static int fill_up(void *full, const uint8_t *data, size_t size) {
  (void)data, (void)size;
  return *(int *)full;
}

static void failing_sink_fails_its_writer(void) {
  int full = 0;
  wirecol_bytes file = {0};
  wirecol_orc_writer victim = open_writer(fill_up, &full);
  wirecol_orc_writer bystander = open_writer(wirecol_bytes_append, &file);
  struct ArrowArray batch = ids_array(10);
  OK(wirecol_orc_write(victim, &batch, &error));
  full = 28;
  FAILS(wirecol_orc_close(victim, &error), WIRECOL_IO, "28");
  FAILS(wirecol_orc_abort(victim, &error), WIRECOL_BAD_STATE, "closed");

  batch = ids_array(10);
  OK(wirecol_orc_write_rows(bystander, &batch, (int64_t[]){9, 0, 9}, 3, &error));
  OK(wirecol_orc_close(bystander, &error));
  CHECK(file.size > 7 && !memcmp(file.data, "ORC", 3) && !memcmp(file.data + file.size - 4, "ORC", 3));
  wirecol_bytes_release(&file);
}

void test_failures(void) {
  RUN(panic_fails_one_decoder);
  RUN(failed_allocation_fails_one_decoder);
  RUN(failed_allocation_in_a_worker_fails_one_stream);
  RUN(failed_allocation_fails_one_encoder);
  RUN(writer_that_panicked_leaves_no_file);
  RUN(failing_sink_fails_its_writer);
}
