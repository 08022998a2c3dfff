/* Builds the arguments of an NNACL shape function from a case, calls it and emits what it wrote. */
#include "arguments.h"

#include <alloca.h>
#include <malloc.h>
#include <stdlib.h>

enum { POISON = 11, STACK_MARGIN = 1024 };

static bool are_unchanged(char **tensors, Cursor cursor, int32_t count) {
  for (int index = 0; index < count; index++) {
    Tensor given = take_tensor(&cursor);
    if (given.data_size == NULL_TENSOR) continue;
    const void *data = FIELD(void *, tensors[index], data);
    if (!is_as_described(tensors[index], &given) || !data != !given.data ||
        (data && memcmp(data, given.data, (size_t)given.data_size))) {
      return false;
    }
  }
  return true;
}

/* The margin takes writes past the callee's locals, which would otherwise hit the runner's own frames. */
__attribute__((noinline)) static int call(char **inputs, size_t in, char **outputs, size_t out, void *parameter) {
  void *volatile margin = alloca(STACK_MARGIN);
  fill_words(margin, STACK_MARGIN, filler);
  __asm__ volatile("" : : "r"(margin) : "memory");
  scrub_stack();
  shared->calls++;
  int code = ((InferShape)(void *)(library.base + batch.function))(inputs, in, outputs, out, parameter);
  if (!is_filled(margin, STACK_MARGIN, filler)) end_call(STRAYED, 0, NULL);
  return code;
}

static void emit_output(char *output) {
  int32_t fields[4 + MAX_RANK] = {0};
  void *data = NULL;
  if (output) {
    size_t rank = FIELD(size_t, output, rank), shown = rank < MAX_RANK ? rank : MAX_RANK;
    fields[0] = FIELD(int32_t, output, dtype);
    fields[1] = FIELD(int32_t, output, format);
    fields[2] = (int32_t)shown + (rank > MAX_RANK);
    memcpy(&fields[4], DIMS(output), shown * sizeof(int32_t));
    if (batch.flags & RETURN_DATA && rank <= 1) data = FIELD(void *, output, data);
  }
  fields[3] = !data ? NO_DATA : fields[2] == 0 ? 1 : fields[4] > 0 ? fields[4] : 0;
  if (data && malloc_usable_size(data) < (size_t)fields[3] * sizeof(int32_t)) end_call(STRAYED, 0, NULL);
  emit(fields, sizeof fields);
  if (data) emit(data, (size_t)fields[3] * sizeof(int32_t));
}

bool infer_job(Cursor cursor, enum Phase phase) {
  int32_t calls = take_int(&cursor), parameter_size = take_int(&cursor), output_count = take_int(&cursor);
  if (phase == PHASE_REUSED && calls == 1) return false;
  filler = phase == PHASE_POISONED ? POISON : 0;
  char *parameter = build_parameter(&cursor, parameter_size);
  char **outputs = build_tensors(&cursor, output_count);
  Record *record = &shared->current;

  while (calls--) {
    /* A negative count stands for a NULL array of -count - 1 inputs. */
    int32_t count = take_int(&cursor);
    Cursor given = cursor;
    if (calls && phase != PHASE_REUSED) {
      while (count-- > 0) take_tensor(&cursor);
      continue;
    }
    char **inputs = count < 0 ? NULL : build_tensors(&cursor, count);
    shared->in_earlier_call = calls;
    record->reports = 0;
    record->code = call(inputs, (size_t)(count < 0 ? -count - 1 : count), outputs, (size_t)output_count, parameter);
    record->modified_input = !are_unchanged(inputs, given, count);
    if (calls && record->code != 0 && record->code != DEFERRAL) break; /* the runtime would stop here */
  }

  for (int index = 0; index < output_count; index++) {
    if (record->code == 0) emit_output(outputs[index]);
    if (batch.flags & RETURN_DATA && outputs[index]) free(FIELD(void *, outputs[index], data));
  }
  if (record->code == 0 && batch.flags & RETURN_PARAMS && parameter) emit(parameter, (size_t)parameter_size);
  if (!release_buffers()) end_call(STRAYED, 0, NULL);
  return !shared->in_earlier_call;
}
