#include "_cgo_export.h"
#include "call.h"

wirecol_status wirecol_encoder_open(const void *source, size_t source_size,
                                    const wirecol_option *options, size_t option_count,
                                    wirecol_encoder *encoder, wirecol_error *error) {
  struct call c = call_begin(error);
  void *bytes = call_items(&c, source, source_size, "source");
  void *pairs = call_items(&c, options, option_count, "options");
  CALL_OUTPUT(&c, encoder);
  if (!c.status) c.status = goEncoderOpen(bytes, source_size, pairs, option_count, encoder, error);
  return call_end(&c);
}

wirecol_status wirecol_encode(wirecol_encoder encoder, struct ArrowArray *rows,
                              struct ArrowSchema *rows_schema, struct ArrowArray *messages,
                              wirecol_error *error) {
  struct call c = call_begin(error);
  call_take_array(&c, rows, "rows");
  call_take_schema(&c, rows_schema, "rows_schema");
  call_output_rows(&c, messages, NULL, "messages");
  if (!c.status) c.status = goEncode(encoder, &c.array, &c.schema, messages, error);
  return call_end(&c);
}

wirecol_status wirecol_encoder_close(wirecol_encoder encoder, wirecol_error *error) {
  struct call c = call_begin(error);
  if (!c.status) c.status = goEncoderClose(encoder, error);
  return call_end(&c);
}
