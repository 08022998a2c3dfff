/* What the files of the kernel job share. docs/kernels.md and docs/kernel-conditions.md describe the steps. */
#ifndef NNCONFORM_KERNEL_JOB_H
#define NNCONFORM_KERNEL_JOB_H

#include "arguments.h"
#include "blocks.h"

enum Stage { INFER, SUPPORT, CREATE, PREPARE, RESIZE, COMPUTE, RELEASE, TOO_LARGE };
enum { POISON = 0xFF, REFUSED = 1, MAX_OUTPUT_BYTES = 15 << 20, FIRST_DTYPE = 30, LAST_DTYPE = 45, NO_FIELD = -1 };

/* The start of a case: offsets by the library's headers, and then the call. */
typedef struct {
  int32_t category, type_field, threads_field, release, prepare, compute, resize;
  int32_t env_size, alloc, free, launch, parameter_size, type;
  /* What Lite's wrappers set, or NO_FIELD. The first is in the parameter, and the others are in the kernel. */
  int32_t is_dynamic, inferred_for_prepare, inferred_for_resize, shares_weights, manager, get_weights, free_weights;
  int32_t sizes_outputs, threads, dtype, calls, inputs, outputs, settings;
} Request;

enum Weights { OWN_WEIGHTS, LENT_WEIGHTS, SHARED_WEIGHTS };
enum Unknown { ALL_KNOWN, UNKNOWN_RANKS, UNKNOWN_BATCH };

/* How one kernel is run, from its creation to its release. All zeros is a case's first run. */
typedef struct {
  bool is_poisoned, with_earlier_calls, on_threads, null_if_empty, measures_growth;
  bool excuses_earlier_calls; /* if one of them fails, there is no answer */
  enum Weights weights;
  enum Unknown unknown;
} Setup;

enum TrialState { REMARKABLE, PAUSED, FINISHED };

/* The start of the payload. It is kept up to date, so that it says where a fault was. */
typedef struct {
  int32_t stage, deferred, modified_input, outputs_shown, reshaped, entry_point;
} Progress;

/* It follows the progress. The allocation is the one that failed, or the last one that was leaked. */
typedef struct {
  int32_t number, state, allocation_stage, allocation_size, allocation_place, blocks, bytes;
} Trial;

/* Then each output follows, with its bytes. */
typedef struct {
  int32_t dtype, rank, dims[MAX_RANK], bytes;
} Shown;

enum { PAYLOAD_HEADER = sizeof(Progress) + sizeof(Trial) };

static inline uint8_t *payload(void) { return shared->answers + shared->used + sizeof(Record); }

/* What a kernel did with memory, beside its outputs. */
typedef struct {
  Held leaked, growth; /* the growth is that of one Resize and Compute */
  Allocation last_held;
} Usage;

/* kernel_job.c. The cursor is at the Request. */
bool run_phase(Cursor cursor, enum Phase phase);

/* kernel_run.c */
extern Request request;
extern Setup setup;
extern Progress progress;
extern Usage usage;
extern int64_t max_output_bytes;
void save_progress(void);
int run_kernel(Cursor cursor, Setup how);
void clear_memory(void);

/* kernel_tensors.c */
extern char **inputs, **outputs;
void create_tensors(void);
void take_tensors(Cursor *cursor);
void describe_inputs(enum Unknown unknown);
void describe_outputs(void);
void make_outputs_unknown(void);
void supply(bool constants);
void allocate_outputs(void);
void withdraw_data(void);
bool has_empty_constant(void);
bool has_shape_to_hide(enum Unknown unknown);
bool are_outputs_empty(void);
int64_t output_bytes(void);
void note_modified_input(void);
uint32_t show_outputs(bool with_data);

/* kernel_env.c */
extern bool has_split_work, has_asked_for_weights;
void *build_env(void);
void offer_weights(char *kernel);
void forget_shared_weights(void);

/* kernel_trials.c */
void run_trials(Cursor cursor, int32_t first, bool with_earlier_calls);

#endif
