/* Drives one kernel through NNACL's generic interface as Lite does, and emits what it wrote. */
#include "kernel_job.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { POISON_WORD = 11, GROWING_RUNS = 3, BYTES_PER_TIME_LIMIT = 1 << 19 };

typedef void *(*CreateKernel)(void *parameter, char **inputs, size_t, char **outputs, size_t, int dtype, void *env);

static struct {
  CreateKernel create;
  bool (*supports)(int type, int dtype);
  InferShape (*infer_function)(int type);
} api;

Request request;
Setup setup;
Progress progress;
Usage usage;
int64_t max_output_bytes = MAX_OUTPUT_BYTES;
static uint32_t inferred_checksum;
static char *parameter, *env, *kernel;
static Cursor settings;
static enum Stage ended_in;

static void find_api(void) {
  if (api.create) return;
  api.create = (CreateKernel)dlsym(library.handle, "CreateKernel");
  api.supports = (bool (*)(int, int))dlsym(library.handle, "SupportKernelC");
  api.infer_function = (InferShape(*)(int))dlsym(library.handle, "GetInferFunc");
}

void save_progress(void) { memcpy(payload(), &progress, sizeof progress); }

static void enter(enum Stage stage) {
  progress.stage = ledger.stage = stage;
  save_progress();
  shared->calls++;
  scrub_stack();
}

static int call_method(enum Stage stage, int32_t offset) {
  enter(stage);
  return (*(int (**)(void *))(kernel + offset))(kernel);
}

static void set_flag(char *owner, int32_t offset, bool value) {
  if (offset != NO_FIELD) *(bool *)(owner + offset) = value;
}

/* Without a shape function, the outputs keep the shapes that the request gave them. */
static int infer(void) {
  InferShape function = api.infer_function ? api.infer_function(request.type) : NULL;
  /* A library that replaces one shape function of another may still have that one's GetInferFunc. */
  if (!offset_in_library(function) && batch.function) function = (InferShape)(void *)(library.base + batch.function);
  progress.outputs_shown = 0;
  enter(INFER);
  int code = function ? function(inputs, (size_t)request.inputs, outputs, (size_t)request.outputs, parameter) : 0;
  progress.deferred = code == DEFERRAL;
  if (progress.deferred) make_outputs_unknown();
  if (!code) inferred_checksum = show_outputs(false);
  return progress.deferred ? 0 : code;
}

static int create(void) {
  enter(SUPPORT);
  if (!api.supports(request.type, request.dtype)) return REFUSED;
  enter(CREATE);
  kernel = api.create(parameter, inputs, (size_t)request.inputs, outputs, (size_t)request.outputs, request.dtype, env);
  if (!kernel) return REFUSED;
  progress.entry_point = offset_in_library(*(void **)(kernel + request.compute));
  Cursor cursor = settings;
  for (int index = 0; index < request.settings; index++) {
    int32_t offset = take_int(&cursor), size = take_int(&cursor), value = take_int(&cursor);
    memcpy(kernel + offset, &value, (size_t)size);
  }
  if (setup.weights != OWN_WEIGHTS) offer_weights(kernel);
  if (setup.unknown) set_flag(kernel, request.inferred_for_prepare, false);
  return call_method(PREPARE, request.prepare);
}

/* As for a model with dynamic sizes. Unless inference defers, the run ends in that stage. */
static int create_for_unknown_shapes(void) {
  describe_inputs(setup.unknown);
  supply(true);
  if (infer() || !progress.deferred) return REFUSED;
  set_flag(parameter, request.is_dynamic, true);
  int code = create();
  if (kernel) set_flag(kernel, request.inferred_for_resize, true);
  return code;
}

/* If inference still defers, the kernel sizes and allocates its outputs. Lite skips one with nothing to write. */
static int compute(void) {
  supply(false);
  if (!progress.deferred) allocate_outputs();
  int32_t usual = batch.hang_ms; /* the client has allowed for the inputs, but does not know the outputs */
  batch.hang_ms += (int32_t)(output_bytes() / BYTES_PER_TIME_LIMIT) * 250;
  int code = !progress.deferred && are_outputs_empty() ? 0 : call_method(COMPUTE, request.compute);
  batch.hang_ms = usual;
  note_modified_input();
  return code;
}

static int run_once(void) {
  supply(true);
  int code = infer();
  if (code) { /* To refuse where it should defer is a fault of inference, and need not keep the kernel from its test. */
    supply(false);
    code = infer();
  }
  if (!code && !kernel) code = create();
  if (!code && progress.deferred) {
    supply(false);
    code = infer();
  }
  if (!code && output_bytes() > max_output_bytes) {
    enter(TOO_LARGE);
    return REFUSED;
  }
  if (!code && progress.deferred && !request.sizes_outputs) return DEFERRAL;
  if (!code && !progress.deferred) code = call_method(RESIZE, request.resize);
  return code ? code : compute();
}

/* Lite infers and resizes before each run only for a kernel that sets its outputs' shapes itself. */
static int run_again(void) {
  withdraw_data();
  return request.sizes_outputs ? run_once() : compute();
}

static Held gain_since(Held before) {
  Held now = held_by_kernels();
  size_t count;
  const Block *blocks = blocks_of_this_case(&count);
  for (const Block *block = blocks; block < blocks + count; block++) {
    if (!block->freed && block->origin != FROM_RUNNER) usage.last_held = block->allocation;
  }
  return (Held){now.blocks - before.blocks, now.bytes - before.bytes};
}

/* A kernel may keep more after its second run than after its first, but not after every one. */
static Held measure_growth(void) {
  Held growth = {0};
  withdraw_data();
  for (int run = 0; run < GROWING_RUNS; run++) {
    Held before = held_by_kernels();
    int code = run_once();
    withdraw_data();
    growth = gain_since(before);
    if (code || growth.bytes <= 0) return (Held){0};
  }
  return growth;
}

static int run_calls(Cursor cursor) {
  int code = 0;
  for (int left = request.calls; left-- && !code;) {
    if (kernel) withdraw_data();
    take_tensors(&cursor);
    if (left && !setup.with_earlier_calls) continue;
    describe_outputs();
    shared->in_earlier_call = left && setup.excuses_earlier_calls;
    shared->current.reports = progress.modified_input = 0;
    if (setup.unknown) code = create_for_unknown_shapes();
    describe_inputs(ALL_KNOWN);
    if (!code) code = run_once();
    check_margins_after_earlier_call();
  }
  return code;
}

/* Returns the first code that is not 0. The cursor is at the parameter. */
int run_kernel(Cursor cursor, Setup how) {
  find_api();
  setup = how;
  filler = setup.is_poisoned ? POISON_WORD : 0;
  kernel = NULL;
  progress = (Progress){0};
  usage = (Usage){0};
  save_progress();
  shared->current.payload_size = PAYLOAD_HEADER;

  stop_serving_malloc();
  parameter = build_parameter(&cursor, request.parameter_size);
  *(int32_t *)(parameter + request.type_field) = request.type;
  *(int32_t *)(parameter + request.threads_field) = request.threads;
  settings = take(&cursor, (size_t)request.settings * 3 * sizeof(int32_t));
  create_tensors();
  env = build_env();
  Held before = held_by_kernels();
  ledger.count = 0;
  serve_malloc(setup.is_poisoned ? POISON : 0);

  int code = run_calls(cursor);
  if (!code && setup.is_poisoned && !progress.modified_input) code = run_again();
  if (!code && output_bytes() > max_output_bytes) end_call(STRAYED, 0, NULL); /* it made an output larger than its block */
  if (!code) progress.reshaped = show_outputs(true) != inferred_checksum;
  if (!code && setup.measures_growth) usage.growth = measure_growth();

  ended_in = progress.stage;
  if (kernel) {
    call_method(RELEASE, request.release);
    free(kernel);
  }
  for (int index = 0; request.sizes_outputs && index < request.outputs; index++) {
    free_block(FIELD(void *, outputs[index], data)); /* the kernel may have allocated it for its caller */
  }
  if (!setup.measures_growth) usage.leaked = gain_since(before);
  progress.stage = code ? ended_in : RELEASE;
  save_progress();
  return code;
}

/* Ends the call if something was written beside a buffer. */
void clear_memory(void) {
  forget_shared_weights();
  if (release_blocks() & release_buffers()) return;
  progress.stage = ended_in;
  save_progress();
  end_call(STRAYED, 0, NULL);
}

/* Its code has a bit for each dtype for which an operator type has a kernel, and above them one for inference. */
bool kernel_types_job(Cursor cursor, enum Phase phase) {
  if (phase != PHASE_FRESH) return false;
  int32_t type = take_int(&cursor);
  find_api();
  for (int dtype = FIRST_DTYPE; api.create && api.supports && dtype <= LAST_DTYPE; dtype++) {
    shared->current.code |= api.supports(type, dtype) << (dtype - FIRST_DTYPE);
  }
  if (shared->current.code && api.infer_function && api.infer_function(type)) shared->current.code |= 1 << 16;
  return true;
}
