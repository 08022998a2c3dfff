/* Reads what is wanted of a kernel case, and has it run.
 *
 * The fresh phase has a guard page after each tensor, and runs the tasks in rising order. The poisoned phase has one
 * before each tensor and after each block from Alloc, runs the tasks in falling order, and computes twice. */
#include "kernel_job.h"

/* A batch has one mode, since nothing switches AVX-512 off again but a new process. */
enum Mode { PLAIN, WITH_AVX512, TRIALS, ASK_FOR_AVX512 };

typedef struct {
  int32_t mode, first_trial, with_earlier_calls;
} Order;

static Cursor begin_case(Cursor cursor) {
  memcpy(&request, take(&cursor, sizeof request), sizeof request);
  emit((char[PAYLOAD_HEADER]){0}, PAYLOAD_HEADER);
  return cursor;
}

bool run_phase(Cursor cursor, enum Phase phase) {
  cursor = begin_case(cursor);
  bool is_reused = phase == PHASE_REUSED;
  if (is_reused && request.calls == 1) return false;
  Setup how = {.is_poisoned = phase == PHASE_POISONED, .with_earlier_calls = is_reused, .excuses_earlier_calls = is_reused};
  shared->current.code = run_kernel(cursor, how);
  clear_memory();
  shared->current.modified_input = progress.modified_input;
  return !shared->in_earlier_call;
}

bool kernel_job(Cursor cursor, enum Phase phase) {
  Order order;
  memcpy(&order, take(&cursor, sizeof order), sizeof order);
  if (phase != PHASE_FRESH && (order.mode == TRIALS || order.mode == ASK_FOR_AVX512)) return false;
  if (order.mode == ASK_FOR_AVX512) {
    shared->current.code = switch_avx512_on();
    return true;
  }
  if (phase == PHASE_FRESH && is_crowded()) {
    shared->finished = true; /* the client sends the rest again */
    end_child();
  }
  if (order.mode == WITH_AVX512) switch_avx512_on();
  if (order.mode != TRIALS) return run_phase(cursor, phase);
  run_trials(begin_case(cursor), order.first_trial, order.with_earlier_calls);
  return true;
}
