#include <stdatomic.h>

#include "guest.h"

static atomic_int live;

int live_inputs(void) { return live; }

static void release_array(struct ArrowArray *array) {
  for (int64_t i = 0; i < array->n_children; i++) {
    if (array->children[i]->release) array->children[i]->release(array->children[i]);
    free(array->children[i]);
  }
  for (int64_t i = 0; i < array->n_buffers; i++) free((void *)array->buffers[i]);
  free(array->children);
  free(array->buffers);
  array->release = NULL;
  live--;
}

static void release_schema(struct ArrowSchema *schema) {
  for (int64_t i = 0; i < schema->n_children; i++) {
    if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    free(schema->children[i]);
  }
  free(schema->children);
  free(schema->private_data);
  schema->release = NULL;
  live--;
}

static struct ArrowArray new_array(int length, int buffer_count) {
  live++;
  return (struct ArrowArray){.length = length,
                             .n_buffers = buffer_count,
                             .buffers = calloc(buffer_count, sizeof(void *)),
                             .release = release_array};
}

static struct ArrowSchema new_schema(const char *format, const char *name) {
  live++;
  char *copy = strcpy(malloc(strlen(name) + 1), name);
  return (struct ArrowSchema){
      .format = format, .name = copy, .private_data = copy, .release = release_schema};
}

struct input orders(int count, int bad) {
  struct input in = {new_array(count, 3), new_schema("z", "")};
  int32_t *offsets = calloc(count + 1, sizeof *offsets);
  uint8_t *data = malloc(2 * count);
  for (int i = 0; i < count; i++) {
    data[2 * i] = 0x08;
    data[2 * i + 1] = i == bad ? 0x80 : 1 + i % 100;
    offsets[i + 1] = 2 * (i + 1);
  }
  in.array.buffers[1] = offsets;
  in.array.buffers[2] = data;
  return in;
}

struct ArrowSchema ids_schema(void) {
  struct ArrowSchema schema = new_schema("+s", "");
  schema.n_children = 1;
  schema.children = malloc(sizeof *schema.children);
  schema.children[0] = malloc(sizeof schema);
  *schema.children[0] = new_schema("l", "id");
  return schema;
}

struct ArrowArray ids_array(int count) {
  int64_t *values = malloc(count * sizeof *values);
  for (int i = 0; i < count; i++) values[i] = i;
  struct ArrowArray array = new_array(count, 1);
  array.n_children = 1;
  array.children = malloc(sizeof *array.children);
  array.children[0] = malloc(sizeof array);
  *array.children[0] = new_array(count, 2);
  array.children[0]->buffers[1] = values;
  return array;
}

struct input ids(int count) { return (struct input){ids_array(count), ids_schema()}; }

wirecol_decoder open_decoder(void) {
  wirecol_option options[] = {{"proto", proto_path}, {"message", "shop.Order"}};
  wirecol_decoder decoder;
  OK(wirecol_decoder_open(NULL, 0, options, COUNT(options), NULL, &decoder, &error));
  return decoder;
}

wirecol_encoder open_encoder(void) {
  wirecol_option options[] = {{"proto", proto_path}, {"message", "shop.Order"}};
  wirecol_encoder encoder;
  OK(wirecol_encoder_open(NULL, 0, options, COUNT(options), &encoder, &error));
  return encoder;
}

wirecol_stream open_stream(wirecol_decoder decoder) {
  wirecol_option options[] = {{"framing", "varint"}, {"threads", "2"}};
  wirecol_stream stream;
  OK(wirecol_stream_open(decoder, options, COUNT(options), &stream, &error));
  return stream;
}

wirecol_orc_writer open_writer(wirecol_sink sink, void *context) {
  struct ArrowSchema schema = ids_schema();
  wirecol_option options[] = {{"threads", "2"}};
  wirecol_orc_writer writer;
  OK(wirecol_orc_open_sink(sink, context, &schema, options, COUNT(options), &writer, &error));
  return writer;
}

struct ArrowArray decode_orders(wirecol_decoder decoder, int count) {
  struct input in = orders(count, -1);
  struct ArrowArray rows;
  OK(wirecol_decode(decoder, &in.array, &in.schema, &rows, NULL, &error));
  CHECK(rows.length == count && rows.offset == 0);
  const int64_t *id = rows.children[0]->buffers[1];
  for (int i = 0; i < count; i++) CHECK(id[i] == 1 + i % 100);
  return rows;
}
