/* Runs a kernel on mutants. Each is encoded as a case, with data from a formula for an input whose size has changed. */
#include "compare.h"
#include "kernel_job.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ELEMENTS = 1 << 16, MOST_OUTPUT_BYTES = 1 << 18, MOST_ENCODED = 1 << 17 };
enum { FLOAT32 = 43, WIDTHLESS_FLOAT = 41, WEIGHTS = 4096 };

/* An input that may change its size: where the case has it, and the formula of docs/case-files.md for its data. */
typedef struct {
  int32_t offset, width, seed, low, high;
  float scale; /* 0 for integers */
} Resizable;

static const Parent *parent;
static const Resizable *resizables, *resizables_end;
static uint8_t patched[MOST_ENCODED], encoded[MOST_ENCODED + MOST_ELEMENTS * sizeof(int64_t)];
static float weights[WEIGHTS];

static uint32_t hash_of(uint32_t seed, uint32_t index) {
  uint32_t hash = index + seed * 0x9E3779B9u;
  hash = (hash ^ hash >> 16) * 0x85EBCA6Bu;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35u;
  return hash ^ hash >> 16;
}

static int32_t whole_number(Resizable input, int32_t index) {
  uint32_t choices = (uint32_t)(input.high - input.low + 1);
  return input.low + (int32_t)((uint64_t)hash_of((uint32_t)input.seed, (uint32_t)index) * choices >> 32);
}

static void write_data(Resizable input, int32_t count, uint8_t *data) {
  for (int32_t index = 0; input.scale && index < count; index++) {
    float value = (float)whole_number(input, index) * input.scale;
    memcpy(data + (size_t)index * sizeof value, &value, sizeof value);
  }
  for (int32_t index = 0; !input.scale && index < count; index++) {
    if (input.width == 1) {
      data[index] = (uint8_t)whole_number(input, index);
    } else {
      store_number(data + index * input.width, input.width, whole_number(input, index));
    }
  }
}

static int64_t element_count(const Tensor *tensor) {
  Cursor dims = tensor->dims;
  int64_t count = 1;
  for (int axis = 0; axis < tensor->rank && count <= MOST_ELEMENTS; axis++) count *= take_int(&dims);
  return count;
}

/* Returns false for a mutant that is too large. */
static bool encode(const Mutant *mutant) {
  size_t size = (size_t)(parent->end - parent->encoded);
  for (int place = 0; place < parent->number_count; place++) {
    store_number(patched + parent->numbers[place].offset, parent->numbers[place].size, mutant->values[place]);
  }
  Cursor copied = patched;
  uint8_t *end = encoded;
  int64_t elements = 0;
  for (const Resizable *input = resizables; input < resizables_end; input++) {
    Cursor start = patched + input->offset, after = start;
    Tensor tensor = take_tensor(&after);
    int64_t count = element_count(&tensor);
    if ((elements += count) > MOST_ELEMENTS) return false;
    int32_t data_size = (int32_t)count * input->width;
    if (data_size == tensor.data_size) continue;
    end = mempcpy(end, copied, (size_t)(start - copied));
    end = mempcpy(end, &data_size, sizeof data_size);
    end = mempcpy(end, start + sizeof data_size, (size_t)((Cursor)tensor.data - start) - sizeof data_size);
    write_data(*input, (int32_t)count, end);
    end += data_size;
    copied = after;
  }
  memcpy(end, copied, (size_t)(patched + size - copied));
  return true;
}

static float float_at(Cursor data, int32_t index) {
  float value;
  memcpy(&value, data + (size_t)index * sizeof value, sizeof value);
  return value;
}

/* With weights of either sign, errors of rounding add up to little against the norm, and one wrong element shows. */
static void digest_floats(Cursor data, int32_t count, Digest *digest) {
  double checksum = 0, squares = 0;
  for (int32_t index = 0; index < count; index++) {
    double value = float_at(data, index);
    if (isfinite(value)) {
      checksum += value * weights[index % WEIGHTS];
      squares += value * value;
    } else {
      digest->rest = mix(mix(digest->rest, (uint32_t)index), isnan(value) ? 1 : value > 0 ? 2 : 3);
    }
  }
  digest->checksum += checksum;
  digest->squares += squares;
}

static void digest_outputs(Digest *digest) {
  Cursor cursor = payload() + PAYLOAD_HEADER;
  digest->rest = (uint32_t)progress.modified_input;
  for (int index = 0; index < progress.outputs_shown; index++) {
    Shown shown;
    memcpy(&shown, take(&cursor, sizeof shown), sizeof shown);
    Cursor data = take(&cursor, (size_t)shown.bytes);
    digest->shapes = mix_bytes(digest->shapes, &shown, sizeof shown);
    if (shown.dtype == FLOAT32 || shown.dtype == WIDTHLESS_FLOAT) {
      digest_floats(data, shown.bytes / (int32_t)sizeof(float), digest);
    } else {
      digest->rest = mix_bytes(digest->rest, data, (size_t)shown.bytes);
    }
  }
}

static void begin(const Parent *given) {
  parent = given;
  resizables = (const Resizable *)parent->details;
  resizables_end = (const Resizable *)parent->encoded;
  if (parent->end - parent->encoded > MOST_ENCODED) abort();
  memcpy(patched, parent->encoded, (size_t)(parent->end - parent->encoded));
  max_output_bytes = MOST_OUTPUT_BYTES;
  for (uint32_t index = weights[0] ? WEIGHTS : 0; index < WEIGHTS; index++) {
    int32_t bits = (int32_t)hash_of(1, index);
    weights[index] = (bits < 0 ? -0.5f : 0.5f) + (float)bits * 0x1p-32f;
  }
}

static int call(const Mutant *mutant, Digest *digest) {
  if (!encode(mutant)) return NOT_CALLED;
  shared->current = (Record){0};
  run_phase(encoded, PHASE_FRESH);
  if (shared->current.code == 0) digest_outputs(digest);
  return shared->current.code;
}

/* A leaking kernel would use up the blocks. */
static void end(void) {
  if (is_crowded()) end_child();
}

/* A fault leaves a kernel's blocks behind, and costs little beside its mutants. */
const Callee KERNEL = {begin, call, end, .survives_faults = false};
