/* Handles that are stale, of another kind, or used from two threads. */
#include <pthread.h>

#include "guest.h"

#define STALE(call) FAILS(call, WIRECOL_BAD_STATE, "closed")

static void every_call_refuses(uint64_t handle) {
  struct ArrowArray out;
  struct ArrowSchema schema;
  wirecol_bytes bytes;
  wirecol_stream stream;
  wirecol_orc_sizes sizes;
  int32_t state;
  struct input messages = orders(1, -1), rows = ids(1), batch = ids(1);
  struct ArrowArray selected = ids_array(1);

  STALE(wirecol_decoder_schema(handle, &schema, &error));
  STALE(wirecol_decoder_kafka_schema(handle, &schema, &error));
  STALE(wirecol_decoder_source(handle, &bytes, &error));
  STALE(wirecol_decoder_add_schema(handle, 1, "", 0, &error));
  STALE(wirecol_decode(handle, &messages.array, &messages.schema, &out, NULL, &error));
  STALE(wirecol_decode_kafka(handle, "", 0, &out, NULL, NULL, &error));
  STALE(wirecol_decoder_close(handle, &error));
  STALE(wirecol_stream_open(handle, NULL, 0, &stream, &error));
  STALE(wirecol_stream_schema(handle, &schema, &error));
  STALE(wirecol_stream_feed(handle, "", 0, 1, &error));
  STALE(wirecol_stream_next(handle, &out, NULL, &state, &error));
  STALE(wirecol_stream_close(handle, &error));
  STALE(wirecol_encode(handle, &rows.array, &rows.schema, &out, &error));
  STALE(wirecol_encoder_close(handle, &error));
  STALE(wirecol_orc_check_schema(handle, &batch.schema, &error));
  STALE(wirecol_orc_write(handle, &batch.array, &error));
  STALE(wirecol_orc_write_rows(handle, &selected, NULL, 0, &error));
  STALE(wirecol_orc_size(handle, &sizes, &error));
  STALE(wirecol_orc_close(handle, &error));
  STALE(wirecol_orc_abort(handle, &error));
}

static int discard(void *context, const uint8_t *data, size_t size) {
  (void)context, (void)data, (void)size;
  return 0;
}

static void stale_and_doubly_closed_handles(void) {
  wirecol_decoder decoder = open_decoder();
  wirecol_stream stream = open_stream(decoder);
  wirecol_encoder encoder = open_encoder();
  wirecol_orc_writer writer = open_writer(discard, NULL);

  STALE(wirecol_decoder_close(stream, &error));
  STALE(wirecol_orc_abort(encoder, &error));
  OK(wirecol_decoder_close(decoder, &error));
  OK(wirecol_stream_close(stream, &error));
  OK(wirecol_encoder_close(encoder, &error));
  OK(wirecol_orc_close(writer, &error));

  wirecol_decoder newer = open_decoder();
  uint64_t stale[] = {0, UINT64_MAX, decoder, stream, encoder, writer};
  for (size_t i = 0; i < COUNT(stale); i++) every_call_refuses(stale[i]);
  OK(wirecol_decoder_close(newer, &error));
}

static void *abort_busy_writer(void *writer) {
  wirecol_status status = wirecol_orc_abort(*(wirecol_orc_writer *)writer, &error);
  CHECK(status == WIRECOL_BAD_STATE && strstr(error.message, "busy"));
  return NULL;
}

static struct {
  wirecol_orc_writer writer;
  pthread_t caller;
  int calls;
} meddling;

/* While a sink runs, its writer is certain to be in a call. */
static int meddle(void *context, const uint8_t *data, size_t size) {
  CHECK(context == (void *)7 && data && size > 0);
  CHECK(pthread_equal(pthread_self(), meddling.caller));
  if (!meddling.writer) return 0;
  pthread_t other;
  CHECK(pthread_create(&other, NULL, abort_busy_writer, &meddling.writer) == 0);
  pthread_join(other, NULL);
  abort_busy_writer(&meddling.writer);
  meddling.calls++;
  return 0;
}

static void busy_handle(void) {
  struct ArrowSchema schema = ids_schema();
  wirecol_option options[] = {{"stripe_size", "4096"}, {"threads", "2"}};
  wirecol_orc_writer writer;
  meddling.caller = pthread_self();
  OK(wirecol_orc_open_sink(meddle, (void *)7, &schema, options, COUNT(options), &writer, &error));
  meddling.writer = writer;
  for (int i = 0; i < 1000 && meddling.calls == 0; i++) {
    struct ArrowArray batch = ids_array(100000);
    OK(wirecol_orc_write(writer, &batch, &error));
  }
  CHECK(meddling.calls > 0);
  meddling.writer = 0;
  OK(wirecol_orc_close(writer, &error));
}

static void *decode_until_closed(void *decoder) {
  for (int i = 0; i < 300; i++) {
    struct input in = orders(500, -1);
    struct ArrowArray rows;
    wirecol_status status =
        wirecol_decode(*(wirecol_decoder *)decoder, &in.array, &in.schema, &rows, NULL, &error);
    CHECK(status == WIRECOL_OK || status == WIRECOL_BAD_STATE);
    if (status != WIRECOL_OK) continue;
    CHECK(rows.length == 500 && ((const int64_t *)rows.children[0]->buffers[1])[499] == 100);
    rows.release(&rows);
  }
  while (wirecol_decoder_close(*(wirecol_decoder *)decoder, &error) &&
         strstr(error.message, "busy")) {
  }
  return NULL;
}

static void one_handle_from_several_threads(void) {
  wirecol_decoder decoder = open_decoder();
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT(threads); i++) {
    CHECK(pthread_create(&threads[i], NULL, decode_until_closed, &decoder) == 0);
  }
  for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
  STALE(wirecol_decoder_close(decoder, &error));
}

void test_handles(void) {
  RUN(stale_and_doubly_closed_handles);
  RUN(busy_handle);
  RUN(one_handle_from_several_threads);
}
