#include "arguments.h"

#include <alloca.h>

enum { STACK_SCRUBBED = 4096 };

int32_t filler;

Tensor take_tensor(Cursor *cursor) {
  Tensor tensor = {.data_size = take_int(cursor)};
  if (tensor.data_size == NULL_TENSOR) return tensor;
  tensor.dtype = take_int(cursor);
  tensor.format = take_int(cursor);
  tensor.rank = take_int(cursor);
  tensor.dims = take(cursor, (size_t)tensor.rank * sizeof(int32_t));
  if (tensor.data_size != NO_DATA) tensor.data = take(cursor, (size_t)tensor.data_size);
  return tensor;
}

void *guarded_copy(const void *bytes, int32_t size) {
  return memcpy(guarded_buffer((size_t)size, filler), bytes, (size_t)size);
}

/* Writes all but the data. */
void describe_tensor(char *tensor, const Tensor *given) {
  FIELD(int32_t, tensor, dtype) = given->dtype;
  FIELD(int32_t, tensor, format) = given->format;
  FIELD(size_t, tensor, rank) = (size_t)given->rank;
  fill_words(DIMS(tensor), (size_t)batch.tensor.slots * sizeof(int32_t), filler);
  memcpy(DIMS(tensor), given->dims, (size_t)given->rank * sizeof(int32_t));
}

bool is_as_described(const char *tensor, const Tensor *given) {
  return FIELD(int32_t, tensor, dtype) == given->dtype && FIELD(int32_t, tensor, format) == given->format &&
         FIELD(size_t, tensor, rank) == (size_t)given->rank &&
         !memcmp(DIMS(tensor), given->dims, (size_t)given->rank * sizeof(int32_t));
}

char **build_tensors(Cursor *cursor, int32_t count) {
  char **tensors = guarded_buffer((size_t)count * sizeof *tensors, filler);
  for (int index = 0; index < count; index++) {
    Tensor given = take_tensor(cursor);
    if (given.data_size == NULL_TENSOR) continue;
    char *tensor = tensors[index] = guarded_buffer((size_t)batch.tensor.size, filler);
    describe_tensor(tensor, &given);
    if (given.data) FIELD(void *, tensor, data) = guarded_copy(given.data, given.data_size);
  }
  return tensors;
}

char *build_parameter(Cursor *cursor, int32_t size) {
  if (size < 0) return NULL;
  char *parameter = guarded_copy(take(cursor, (size_t)size), size);
  for (int32_t pointers = take_int(cursor); pointers; pointers--) {
    int32_t offset = take_int(cursor), length = take_int(cursor);
    void *array = guarded_copy(take(cursor, (size_t)length), length);
    memcpy(parameter + offset, &array, sizeof array);
  }
  return parameter;
}

/* Makes reads of uninitialised locals repeatable, and different in the poisoned phase. */
__attribute__((noinline)) void scrub_stack(void) {
  void *area = alloca(STACK_SCRUBBED);
  fill_words(area, STACK_SCRUBBED, filler);
  __asm__ volatile("" : : "r"(area) : "memory");
}
