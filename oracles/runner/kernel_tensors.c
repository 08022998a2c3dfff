/* A kernel's tensors: what they hold at each step, and what the answer says of them. */
#include "kernel_job.h"

#include <stdlib.h>

enum { UNWRITTEN = 0x7B, CONSTANT = 1, MAX_TENSORS = 1024 };

char **inputs, **outputs;
static Tensor given[MAX_TENSORS], given_outputs[MAX_TENSORS];

static char **new_tensors(int32_t count) {
  char **tensors = guarded_buffer((size_t)count * sizeof *tensors, filler);
  for (int index = 0; index < count; index++) tensors[index] = guarded_buffer((size_t)batch.tensor.size, filler);
  return tensors;
}

void create_tensors(void) {
  inputs = new_tensors(request.inputs);
  outputs = new_tensors(request.outputs);
}

static bool is_constant(const char *tensor) { return *(const int32_t *)(tensor + request.category) == CONSTANT; }

/* Reads those of one call. */
void take_tensors(Cursor *cursor) {
  for (int index = 0; index < request.inputs; index++) {
    if (take_int(cursor)) *(int32_t *)(inputs[index] + request.category) = CONSTANT;
    given[index] = take_tensor(cursor);
  }
  for (int index = 0; index < request.outputs; index++) given_outputs[index] = take_tensor(cursor);
}

/* This is how Lite marks what a deferred inference has left open. */
static void make_rank_unknown(char *tensor) {
  FIELD(size_t, tensor, rank) = 1;
  DIMS(tensor)[0] = -1;
}

static bool may_hide(int index, enum Unknown unknown) {
  if (is_constant(inputs[index]) || !given[index].rank) return false;
  return unknown == UNKNOWN_RANKS || (unknown == UNKNOWN_BATCH && index == 0);
}

bool has_shape_to_hide(enum Unknown unknown) {
  for (int index = 0; index < request.inputs; index++) {
    if (may_hide(index, unknown)) return true;
  }
  return false;
}

void describe_inputs(enum Unknown unknown) {
  for (int index = 0; index < request.inputs; index++) {
    describe_tensor(inputs[index], &given[index]);
    if (!may_hide(index, unknown)) continue;
    if (unknown == UNKNOWN_RANKS) {
      fill_words(DIMS(inputs[index]), (size_t)batch.tensor.slots * sizeof(int32_t), filler);
      make_rank_unknown(inputs[index]);
    } else {
      DIMS(inputs[index])[0] = -1;
    }
  }
}

void describe_outputs(void) {
  for (int index = 0; index < request.outputs; index++) describe_tensor(outputs[index], &given_outputs[index]);
}

void make_outputs_unknown(void) {
  for (int index = 0; index < request.outputs; index++) make_rank_unknown(outputs[index]);
}

static void *tensor_block(size_t size) {
  void *block = new_block(size, setup.is_poisoned ? GUARD_BEFORE : GUARD_AFTER, UNWRITTEN);
  if (!block) abort();
  return block;
}

static bool is_empty_constant(int index) { return is_constant(inputs[index]) && !given[index].data_size; }

bool has_empty_constant(void) {
  for (int index = 0; index < request.inputs; index++) {
    if (is_empty_constant(index)) return true;
  }
  return false;
}

static bool stays_null(int index) { return setup.null_if_empty && is_empty_constant(index); }

/* Gives data to the inputs of one kind that have none. */
void supply(bool constants) {
  for (int index = 0; index < request.inputs; index++) {
    void **data = &FIELD(void *, inputs[index], data);
    size_t size = (size_t)given[index].data_size;
    if (*data || is_constant(inputs[index]) != constants || stays_null(index)) continue;
    *data = memcpy(tensor_block(size), given[index].data, size);
  }
}

/* Between runs only constants keep their data. The rest comes back at other addresses. */
void withdraw_data(void) {
  for (int index = 0; index < request.inputs + request.outputs; index++) {
    char *tensor = index < request.inputs ? inputs[index] : outputs[index - request.inputs];
    if (is_constant(tensor)) continue;
    free_block(FIELD(void *, tensor, data));
    FIELD(void *, tensor, data) = NULL;
  }
}

void note_modified_input(void) {
  for (int index = request.inputs; index--;) {
    const void *data = FIELD(void *, inputs[index], data);
    bool has_its_data = data ? !memcmp(data, given[index].data, (size_t)given[index].data_size) : stays_null(index);
    if (!has_its_data || !is_as_described(inputs[index], &given[index])) progress.modified_input = index + 1;
  }
}

/* Lite allocates nothing for a negative dim. */
static int64_t size_in_bytes(const char *tensor) {
  static const int8_t widths[LAST_DTYPE - FIRST_DTYPE + 1] = {1, 4, 1, 2, 4, 8, 4, 1, 2, 4, 8, 4, 2, 4, 8, 8};
  int32_t dtype = FIELD(int32_t, tensor, dtype);
  int64_t size = dtype >= FIRST_DTYPE && dtype <= LAST_DTYPE ? widths[dtype - FIRST_DTYPE] : 4;
  for (size_t axis = 0; axis < FIELD(size_t, tensor, rank) && axis < MAX_RANK; axis++) {
    if (DIMS(tensor)[axis] <= 0) return 0;
    size *= DIMS(tensor)[axis];
    if (size > INT32_MAX) size = INT32_MAX;
  }
  return size;
}

int64_t output_bytes(void) {
  int64_t total = 0;
  for (int index = 0; index < request.outputs; index++) total += size_in_bytes(outputs[index]);
  return total;
}

void allocate_outputs(void) {
  for (int index = 0; index < request.outputs; index++) {
    FIELD(void *, outputs[index], data) = tensor_block((size_t)size_in_bytes(outputs[index]));
  }
}

static bool has_dim_of_zero(const char *tensor) {
  for (size_t axis = 0; axis < FIELD(size_t, tensor, rank) && axis < MAX_RANK; axis++) {
    if (DIMS(tensor)[axis] == 0) return true;
  }
  return false;
}

bool are_outputs_empty(void) {
  for (int index = 0; index < request.outputs; index++) {
    if (!has_dim_of_zero(outputs[index])) return false;
  }
  return true;
}

/* Replaces what the payload says of the outputs. Returns a checksum of their types and shapes. */
uint32_t show_outputs(bool with_data) {
  uint32_t checksum = 0;
  shared->current.payload_size = PAYLOAD_HEADER;
  progress.outputs_shown = 0;
  save_progress();
  for (int index = 0; index < request.outputs; index++) {
    const char *output = outputs[index];
    const void *data = with_data ? FIELD(void *, output, data) : NULL;
    size_t rank = FIELD(size_t, output, rank);
    Shown shown = {FIELD(int32_t, output, dtype), rank < MAX_RANK ? (int32_t)rank : MAX_RANK, {0}, 0};
    memcpy(shown.dims, DIMS(output), (size_t)shown.rank * sizeof(int32_t));
    checksum = checksum * 31 + (uint32_t)shown.dtype;
    for (int axis = 0; axis < shown.rank; axis++) checksum = checksum * 8191 + (uint32_t)shown.dims[axis] + 1;
    if (data) shown.bytes = (int32_t)size_in_bytes(output);
    emit(&shown, sizeof shown);
    if (data) emit(data, (size_t)shown.bytes);
  }
  progress.outputs_shown = request.outputs;
  return checksum;
}
