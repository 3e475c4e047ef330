/* Converts a file of varint-delimited protobuf messages to ORC.
 *
 *   cc examples/to_orc.c $(pkg-config --cflags --libs wirecol) -o to_orc
 *   ./to_orc examples/shop.proto shop.Order orders.bin orders.orc
 */
#include <inttypes.h>
#include <stdio.h>
#include <wirecol.h>

/* Moves all of `input` through the stream into the writer. */
static wirecol_status copy_rows(FILE *input, wirecol_stream stream, wirecol_orc_writer writer,
                                int64_t *row_count, wirecol_error *error) {
  static char chunk[1 << 20];
  for (;;) {
    struct ArrowArray rows;
    int32_t state;
    wirecol_status status = wirecol_stream_next(stream, &rows, NULL, &state, error);
    if (status != WIRECOL_OK || state == WIRECOL_STREAM_DONE) return status;

    if (state == WIRECOL_STREAM_BATCH) {
      *row_count += rows.length;
      status = wirecol_orc_write(writer, &rows, error); /* which releases the rows */
    } else {
      size_t size = fread(chunk, 1, sizeof chunk, input);
      if (ferror(input)) {
        snprintf(error->message, sizeof error->message, "cannot read the input");
        return WIRECOL_IO;
      }
      status = wirecol_stream_feed(stream, chunk, size, feof(input), error);
    }
    if (status != WIRECOL_OK) return status;
  }
}

int main(int argc, char **argv) {
  if (argc != 5) {
    fprintf(stderr, "usage: %s SCHEMA.proto MESSAGE INPUT OUTPUT.orc\n", argv[0]);
    return 2;
  }
  FILE *input = fopen(argv[3], "rb");
  if (!input) {
    perror(argv[3]);
    return 1;
  }

  wirecol_option source[] = {{"proto", argv[1]}, {"message", argv[2]}};
  wirecol_option framing[] = {{"framing", "varint"}};
  wirecol_decoder decoder = 0;
  wirecol_stream stream = 0;
  wirecol_orc_writer writer = 0;
  struct ArrowSchema schema;
  wirecol_error error;
  int64_t row_count = 0;

  wirecol_status status = wirecol_decoder_open(NULL, 0, source, 2, NULL, &decoder, &error);
  if (!status) status = wirecol_stream_open(decoder, framing, 1, &stream, &error);
  if (!status) status = wirecol_stream_schema(stream, &schema, &error);
  if (!status) status = wirecol_orc_open_path(argv[4], &schema, NULL, 0, &writer, &error);
  if (!status) status = copy_rows(input, stream, writer, &row_count, &error);
  if (!status) status = wirecol_orc_close(writer, &error);

  /* A handle that is closed, or was never opened, only gives a status. */
  wirecol_orc_abort(writer, NULL);
  wirecol_stream_close(stream, NULL);
  wirecol_decoder_close(decoder, NULL);
  fclose(input);

  if (status) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  printf("wrote %" PRId64 " rows\n", row_count);
  return 0;
}
