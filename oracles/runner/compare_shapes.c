/* Calls a shape function on mutants. The arguments are built once, and set afresh from an image for each call. */
#include "arguments.h"
#include "compare.h"

#include <alloca.h>
#include <malloc.h>
#include <stdlib.h>

enum { MOST_BUFFERS = 128, IMAGE_SPACE = 1 << 17, STACK_CLEARED = 1024 };

/* One piece of the arguments. The bytes at `source` in the encoded case lie at `image + offset`. */
typedef struct {
  char *start, *image;
  size_t size, offset, source_size;
  Cursor source;
  bool is_input;
} Buffer;

/* Where the parameter has a field that the function has to write. */
typedef struct {
  int32_t offset, size;
} Span;

static const Parent *parent;
static Buffer buffers[MOST_BUFFERS];
static int buffer_count;
static char images[IMAGE_SPACE], *places[MOST_NUMBERS], *parameter, **inputs, **outputs;
static size_t images_used;
static int32_t input_count, output_count, filled_outputs, rewritten_count;
static const Span *rewritten;
static uint64_t patched;

static void keep_image(Buffer buffer) {
  if (buffer_count == MOST_BUFFERS || images_used + buffer.size > IMAGE_SPACE) abort();
  buffer.image = memcpy(images + images_used, buffer.start, buffer.size);
  images_used += buffer.size;
  buffers[buffer_count++] = buffer;
}

static void keep_copy(void *start, Cursor source, int32_t size, bool is_input) {
  keep_image((Buffer){start, .size = (size_t)size, .source = source, .source_size = (size_t)size, .is_input = is_input});
}

static void take_parameter(Cursor *cursor, int32_t size) {
  Cursor again = *cursor;
  parameter = build_parameter(cursor, size);
  keep_copy(parameter, take(&again, (size_t)size), size, false);
  for (int32_t pointers = take_int(&again); pointers; pointers--) {
    int32_t offset = take_int(&again), length = take_int(&again);
    keep_copy(*(void **)(parameter + offset), take(&again, (size_t)length), length, false);
  }
}

static char **take_tensors(Cursor *cursor, int32_t count, bool are_inputs) {
  Cursor again = *cursor;
  char **tensors = build_tensors(cursor, count);
  for (int index = 0; index < count; index++) {
    Tensor given = take_tensor(&again);
    keep_image((Buffer){tensors[index], .size = (size_t)batch.tensor.size, .offset = (size_t)batch.tensor.shape,
                        .source = given.dims, .source_size = (size_t)given.rank * sizeof(int32_t), .is_input = are_inputs});
    if (given.data) keep_copy(FIELD(void *, tensors[index], data), given.data, given.data_size, are_inputs);
  }
  return tensors;
}

static char *place_in_image(const Number *number) {
  Cursor at = parent->encoded + number->offset;
  for (const Buffer *each = buffers; each < buffers + buffer_count; each++) {
    if (at >= each->source && at < each->source + each->source_size) return each->image + each->offset + (at - each->source);
  }
  abort();
}

static void begin(const Parent *given) {
  Cursor details = given->details, cursor = given->encoded;
  parent = given;
  filled_outputs = take_int(&details);
  rewritten_count = take_int(&details);
  rewritten = (const Span *)details;
  buffer_count = 0;
  images_used = patched = 0;
  filler = 0;

  take_int(&cursor); /* it has no earlier calls */
  int32_t parameter_size = take_int(&cursor);
  output_count = take_int(&cursor);
  take_parameter(&cursor, parameter_size);
  outputs = take_tensors(&cursor, output_count, false);
  input_count = take_int(&cursor);
  inputs = take_tensors(&cursor, input_count, true);
  for (int place = 0; place < parent->number_count; place++) places[place] = place_in_image(&parent->numbers[place]);
}

static void end(void) { release_buffers(); }

__attribute__((noinline)) static void clear_stack(void) {
  static volatile size_t size = STACK_CLEARED; /* for a constant, the compiler has its own and slower memset */
  void *area = memset(alloca(STACK_CLEARED), 0, size);
  __asm__ volatile("" : : "r"(area) : "memory");
}

/* The margin takes writes past the callee's locals. */
__attribute__((noinline)) static int infer(void) {
  void *margin = alloca(STACK_CLEARED);
  __asm__ volatile("" : : "r"(margin) : "memory");
  clear_stack();
  InferShape function = (InferShape)(void *)(library.base + batch.function);
  int code = function(inputs, (size_t)input_count, outputs, (size_t)output_count, parameter);
  __asm__ volatile("" : : "r"(margin) : "memory");
  return code;
}

static void digest_output(const char *output, Digest *digest) {
  size_t rank = FIELD(size_t, output, rank), shown = rank < MAX_RANK ? rank : MAX_RANK;
  digest->shapes = mix(digest->shapes, (uint32_t)rank + 1);
  for (size_t axis = 0; axis < shown; axis++) {
    digest->shapes = mix(digest->shapes, (uint32_t)DIMS(output)[axis]);
    digest->axes ^= mix(0, (uint32_t)DIMS(output)[axis]) >> 28 << 4 * axis;
  }
  digest->rest = mix(mix(digest->rest, FIELD(uint32_t, output, dtype)), FIELD(uint32_t, output, format));
  void *data = FIELD(void *, output, data);
  if (batch.flags & RETURN_DATA && data && rank <= 1) {
    size_t size = (rank ? (size_t)(uint32_t)DIMS(output)[0] : 1) * sizeof(int32_t);
    if (size <= malloc_usable_size(data)) digest->shapes = mix_bytes(digest->shapes, data, size);
  }
}

static int call(const Mutant *mutant, Digest *digest) {
  for (uint64_t left = patched | mutant->changed; left; left &= left - 1) {
    int place = __builtin_ctzll(left);
    store_number(places[place], parent->numbers[place].size, mutant->values[place]);
  }
  patched = mutant->changed;
  for (const Buffer *each = buffers; each < buffers + buffer_count; each++) memcpy(each->start, each->image, each->size);
  int code = infer();
  if (code == 0) {
    for (int index = 0; index < filled_outputs; index++) digest_output(outputs[index], digest);
    for (const Span *each = rewritten; each < rewritten + rewritten_count; each++) {
      digest->rest = mix_bytes(digest->rest, parameter + each->offset, (size_t)each->size);
    }
    for (const Buffer *each = buffers; each < buffers + buffer_count; each++) {
      digest->rest += each->is_input && memcmp(each->start, each->image, each->size);
    }
  }
  for (int index = 0; batch.flags & RETURN_DATA && index < output_count; index++) free(FIELD(void *, outputs[index], data));
  return code;
}

const Callee SHAPE_FUNCTION = {begin, call, end, .survives_faults = true};
