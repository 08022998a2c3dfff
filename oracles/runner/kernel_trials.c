/* Runs a case under one condition after another, and stops at the first trial that has something to show.
 * The client then asks for the rest, as it has to after a fault. */
#include "kernel_job.h"

/* From FAILED_ALLOCATION on, each number stands for one allocation. */
enum Number {
  CONTROL = -1,
  RELEASED,
  RELEASED_WHEN_LENT,
  GROWTH,
  THREADS,
  SHARING,
  RANKS_UNKNOWN,
  BATCH_UNKNOWN,
  EMPTY_CONSTANT,
  FAILED_ALLOCATION
};
enum { EACH_FAILS = 32 };

/* The plain run, with which each trial is compared. It also lets the library fill its statics. */
static struct {
  int32_t payload_size, allocations;
  bool leaks, splits_work, hides_ranks, hides_batch, has_empty_constant;
  Allocation noted[MOST_NOTED];
  uint8_t payload[MAX_PAYLOAD];
} control;

static Trial trial;
static Cursor arguments;

static void save_trial(void) { memcpy(payload() + sizeof(Progress), &trial, sizeof trial); }

static void name_allocation(const Allocation *allocation) {
  trial.allocation_stage = allocation->stage;
  trial.allocation_size = allocation->size;
  trial.allocation_place = offset_in_library(allocation->caller);
  save_trial();
}

static int run(Setup how) {
  shared->current.code = run_kernel(arguments, how);
  clear_memory();
  return shared->current.code;
}

static bool run_control(void) {
  has_split_work = false;
  int code = run_kernel(arguments, (Setup){0});
  control.hides_ranks = has_shape_to_hide(UNKNOWN_RANKS);
  control.hides_batch = has_shape_to_hide(UNKNOWN_BATCH);
  control.has_empty_constant = has_empty_constant();
  clear_memory();
  control.leaks = usage.leaked.blocks > 0;
  if (!code && control.leaks) code = run((Setup){0}); /* allocations are numbered without those made only once */
  control.splits_work = has_split_work;
  control.allocations = ledger.count < MOST_NOTED ? ledger.count : MOST_NOTED;
  memcpy(control.noted, ledger.noted, (size_t)control.allocations * sizeof(Allocation));
  control.payload_size = shared->current.payload_size;
  memcpy(control.payload, payload(), (size_t)control.payload_size);
  return !code;
}

static bool differs(void) {
  size_t size = (size_t)control.payload_size - PAYLOAD_HEADER;
  return shared->current.code || shared->current.payload_size != control.payload_size ||
         memcmp(control.payload + PAYLOAD_HEADER, payload() + PAYLOAD_HEADER, size);
}

static bool changes_the_answer(Setup how) {
  run(how);
  return differs();
}

static bool show_held(Held held) {
  trial.blocks = (int32_t)held.blocks;
  trial.bytes = held.bytes < INT32_MAX ? (int32_t)held.bytes : INT32_MAX;
  name_allocation(&usage.last_held);
  return true;
}

/* What a library allocates once, and keeps for all its kernels, is no leak. So a leak has to recur. */
static bool leaks(Setup how) {
  for (int round = 0; round < 2; round++) {
    if (run(how) || usage.leaked.blocks <= 0) return false;
  }
  return show_held(usage.leaked);
}

static bool races(void) {
  if (!prepare_threads()) return false;
  maps_every_block = true;
  run((Setup){.on_threads = true});
  maps_every_block = false;
  return differs();
}

/* The first kernel packs the weights, and the second is told that they are packed. */
static bool sharing_changes_the_answer(void) {
  has_asked_for_weights = false;
  shared->current.code = run_kernel(arguments, (Setup){.weights = SHARED_WEIGHTS});
  if (!differs() && has_asked_for_weights) shared->current.code = run_kernel(arguments, setup);
  clear_memory();
  return differs();
}

/* A kernel that makes one kernel for each group repeats itself, so far on only a new place is tried. */
static bool is_worth_failing(int32_t number) {
  for (int32_t earlier = 0; number >= EACH_FAILS && earlier < number; earlier++) {
    if (control.noted[earlier].caller == control.noted[number].caller) return false;
  }
  return true;
}

static bool succeeds_wrongly_without(int32_t allocation) {
  if (!is_worth_failing(allocation)) return false;
  name_allocation(&control.noted[allocation]);
  ledger.failing = allocation;
  int code = run((Setup){0});
  ledger.failing = NONE_FAILS;
  return !code && differs();
}

static bool is_remarkable(bool with_earlier_calls) {
  bool shares = request.shares_weights != NO_FIELD;
  switch (trial.number) {
    case RELEASED:
      return (control.leaks || with_earlier_calls) && leaks((Setup){.with_earlier_calls = with_earlier_calls});
    case RELEASED_WHEN_LENT:
      return shares && leaks((Setup){.weights = LENT_WEIGHTS});
    case GROWTH:
      run((Setup){.measures_growth = true});
      return usage.growth.bytes > 0 && show_held(usage.growth);
    case THREADS:
      return control.splits_work && races();
    case SHARING:
      return shares && sharing_changes_the_answer();
    case RANKS_UNKNOWN:
      return control.hides_ranks && changes_the_answer((Setup){.unknown = UNKNOWN_RANKS}) && progress.stage != INFER;
    case BATCH_UNKNOWN:
      return control.hides_batch && changes_the_answer((Setup){.unknown = UNKNOWN_BATCH}) && progress.stage != INFER;
    case EMPTY_CONSTANT:
      return control.has_empty_constant && changes_the_answer((Setup){.null_if_empty = true});
    default:
      return succeeds_wrongly_without(trial.number - FAILED_ALLOCATION);
  }
}

static void end_with(enum TrialState state) {
  trial.state = state;
  save_trial();
  progress.outputs_shown = 0;
  save_progress();
  shared->current.payload_size = PAYLOAD_HEADER;
}

void run_trials(Cursor cursor, int32_t first, bool with_earlier_calls) {
  arguments = cursor;
  trial = (Trial){.number = CONTROL};
  save_trial();
  if (!run_control()) return end_with(FINISHED);
  for (int32_t number = first; number < FAILED_ALLOCATION + control.allocations; number++) {
    trial = (Trial){.number = number};
    save_trial();
    if (is_remarkable(with_earlier_calls)) return;
    if (is_crowded()) return end_with(PAUSED);
  }
  end_with(FINISHED);
}
