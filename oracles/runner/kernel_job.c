/* Drives a kernel through NNACL's generic interface as Lite does, and emits what it wrote.
 *
 * The fresh phase has a guard page after each tensor, and runs the tasks in rising order. The poisoned phase has one
 * before each tensor and after each block from Alloc, runs the tasks in falling order, and computes twice. */
#include "arguments.h"

#include <dlfcn.h>
#include <stdlib.h>

enum Stage { INFER, SUPPORT, CREATE, PREPARE, RESIZE, COMPUTE, RELEASE, TOO_LARGE };
enum { UNWRITTEN = 0x7B, POISON = 0xFF, POISON_WORD = 11, CONSTANT = 1, REFUSED = 1, MAX_TENSORS = 1024 };
enum { MAX_OUTPUT_BYTES = 15 << 20, FIRST_DTYPE = 30, LAST_DTYPE = 45 };

/* The start of a request: offsets by the library's headers, and then the call. */
typedef struct {
  int32_t category, type_field, threads_field, release, prepare, compute, resize;
  int32_t env_size, alloc, free, launch, parameter_size, type;
  int32_t sizes_outputs, threads, dtype, calls, inputs, outputs, settings;
} Request;

/* The start of the payload. It is kept up to date, so that it says where a fault was. */
typedef struct {
  int32_t stage, deferred, modified_input, outputs_shown, reshaped, entry_point;
} Progress;

typedef struct {
  int32_t dtype, rank, dims[MAX_RANK], bytes;
} Shown;

typedef void *(*CreateKernel)(void *parameter, char **inputs, size_t, char **outputs, size_t, int dtype, void *env);
typedef int (*Task)(void *data, int id, float lowest_share, float highest_share);

static struct {
  CreateKernel create;
  bool (*supports)(int type, int dtype);
  InferShape (*infer_function)(int type);
} api;

static Request request;
static Progress progress;
static bool is_poisoned;
static uint32_t inferred_checksum;
static char *parameter, *kernel, **inputs, **outputs;
static Tensor given[2 * MAX_TENSORS];

static void find_api(void) {
  if (api.create) return;
  api.create = (CreateKernel)dlsym(library.handle, "CreateKernel");
  api.supports = (bool (*)(int, int))dlsym(library.handle, "SupportKernelC");
  api.infer_function = (InferShape(*)(int))dlsym(library.handle, "GetInferFunc");
}

static void save_progress(void) { memcpy(shared->answers + shared->used + sizeof(Record), &progress, sizeof progress); }

static void enter(enum Stage stage) {
  progress.stage = stage;
  save_progress();
  shared->calls++;
  scrub_stack();
}

static void *env_alloc(void *allocator, size_t size) {
  (void)allocator;
  return new_block(size, is_poisoned ? GUARD_AFTER : GUARD_BEFORE, is_poisoned ? POISON : 0);
}

static void env_free(void *allocator, void *start) {
  (void)allocator;
  free(start);
}

static int env_launch(void *pool, Task task, void *data, int count) {
  (void)pool;
  int code = 0;
  for (int id = 0; id < count; id++) code |= task(data, is_poisoned ? count - 1 - id : id, 0, 1);
  return code;
}

static void *build_env(void) {
  char *env = guarded_buffer((size_t)request.env_size, filler);
  *(void **)(env + request.alloc) = env_alloc;
  *(void **)(env + request.free) = env_free;
  *(void **)(env + request.launch) = env_launch;
  return env;
}

static int call_method(enum Stage stage, int32_t offset) {
  enter(stage);
  return (*(int (**)(void *))(kernel + offset))(kernel);
}

static char **new_tensors(int32_t count) {
  char **tensors = guarded_buffer((size_t)count * sizeof *tensors, filler);
  for (int index = 0; index < count; index++) tensors[index] = guarded_buffer((size_t)batch.tensor.size, filler);
  return tensors;
}

static bool is_constant(const char *tensor) { return *(const int32_t *)(tensor + request.category) == CONSTANT; }

static void *tensor_block(size_t size) {
  void *block = new_block(size, is_poisoned ? GUARD_BEFORE : GUARD_AFTER, UNWRITTEN);
  if (!block) abort();
  return block;
}

/* Gives data to the inputs of one kind that have none. */
static void supply(bool constants) {
  for (int index = 0; index < request.inputs; index++) {
    void **data = &FIELD(void *, inputs[index], data);
    size_t size = (size_t)given[index].data_size;
    if (!*data && is_constant(inputs[index]) == constants) *data = memcpy(tensor_block(size), given[index].data, size);
  }
}

/* Between runs only constants keep their data. The rest comes back at other addresses. */
static void withdraw_data(void) {
  for (int index = 0; index < request.inputs + request.outputs; index++) {
    char *tensor = index < request.inputs ? inputs[index] : outputs[index - request.inputs];
    if (is_constant(tensor)) continue;
    free_block(FIELD(void *, tensor, data));
    FIELD(void *, tensor, data) = NULL;
  }
}

static void take_inputs(Cursor *cursor) {
  for (int index = 0; index < request.inputs; index++) {
    if (take_int(cursor)) *(int32_t *)(inputs[index] + request.category) = CONSTANT;
    given[index] = take_tensor(cursor);
    describe_tensor(inputs[index], &given[index]);
  }
}

static void note_modified_input(void) {
  for (int index = request.inputs; index--;) {
    const void *data = FIELD(void *, inputs[index], data);
    if (!data || !is_as_described(inputs[index], &given[index]) ||
        memcmp(data, given[index].data, (size_t)given[index].data_size)) {
      progress.modified_input = index + 1;
    }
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

static int64_t output_bytes(void) {
  int64_t total = 0;
  for (int index = 0; index < request.outputs; index++) total += size_in_bytes(outputs[index]);
  return total;
}

/* Replaces what the payload says of the outputs. Returns a checksum of their types and shapes. */
static uint32_t show_outputs(bool with_data) {
  uint32_t checksum = 0;
  shared->current.payload_size = sizeof progress;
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

/* Without a shape function, the outputs keep the shapes that the request gave them. */
static int infer(void) {
  InferShape function = api.infer_function ? api.infer_function(request.type) : NULL;
  /* A library that replaces one shape function of another may still have that one's GetInferFunc. */
  if (!offset_in_library(function) && batch.function) function = (InferShape)(void *)(library.base + batch.function);
  progress.outputs_shown = 0;
  enter(INFER);
  int code = function ? function(inputs, (size_t)request.inputs, outputs, (size_t)request.outputs, parameter) : 0;
  progress.deferred = code == DEFERRAL;
  for (int index = 0; progress.deferred && index < request.outputs; index++) {
    FIELD(size_t, outputs[index], rank) = 1;
    DIMS(outputs[index])[0] = -1;
  }
  if (!code) inferred_checksum = show_outputs(false);
  return progress.deferred ? 0 : code;
}

static int create(Cursor settings) {
  enter(SUPPORT);
  if (!api.supports(request.type, request.dtype)) return REFUSED;
  enter(CREATE);
  kernel = api.create(parameter, inputs, (size_t)request.inputs, outputs, (size_t)request.outputs, request.dtype,
                      build_env());
  if (!kernel) return REFUSED;
  progress.entry_point = offset_in_library(*(void **)(kernel + request.compute));
  for (int index = 0; index < request.settings; index++) {
    int32_t offset = take_int(&settings), size = take_int(&settings), value = take_int(&settings);
    memcpy(kernel + offset, &value, (size_t)size);
  }
  return call_method(PREPARE, request.prepare);
}

/* If inference still defers, the kernel sizes and allocates its outputs. Lite skips one with nothing to write. */
static int compute(void) {
  supply(false);
  for (int index = 0; !progress.deferred && index < request.outputs; index++) {
    FIELD(void *, outputs[index], data) = tensor_block((size_t)size_in_bytes(outputs[index]));
  }
  bool is_empty = !progress.deferred;
  for (int index = 0; index < request.outputs; index++) {
    bool has_zero = false;
    for (size_t axis = 0; axis < FIELD(size_t, outputs[index], rank) && axis < MAX_RANK; axis++) {
      has_zero |= DIMS(outputs[index])[axis] == 0;
    }
    is_empty &= has_zero;
  }
  int code = is_empty ? 0 : call_method(COMPUTE, request.compute);
  note_modified_input();
  return code;
}

static int run_once(Cursor settings) {
  supply(true);
  int code = infer();
  if (code) { /* To refuse where it should defer is a fault of inference, and need not keep the kernel from its test. */
    supply(false);
    code = infer();
  }
  if (!code && !kernel) code = create(settings);
  if (!code && progress.deferred) {
    supply(false);
    code = infer();
  }
  if (!code && output_bytes() > MAX_OUTPUT_BYTES) {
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
  return request.sizes_outputs ? run_once(NULL) : compute();
}

bool kernel_job(Cursor cursor, enum Phase phase) {
  memcpy(&request, take(&cursor, sizeof request), sizeof request);
  if (phase == PHASE_REUSED && request.calls == 1) return false;
  find_api();
  is_poisoned = phase == PHASE_POISONED;
  filler = is_poisoned ? POISON_WORD : 0;
  kernel = NULL;
  progress = (Progress){0};
  emit(&progress, sizeof progress);

  parameter = build_parameter(&cursor, request.parameter_size);
  *(int32_t *)(parameter + request.type_field) = request.type;
  *(int32_t *)(parameter + request.threads_field) = request.threads;
  Cursor settings = take(&cursor, (size_t)request.settings * 3 * sizeof(int32_t));
  inputs = new_tensors(request.inputs);
  outputs = new_tensors(request.outputs);
  Tensor *slots = given + request.inputs;
  serve_malloc(is_poisoned ? POISON : 0);

  int code = 0;
  for (int left = request.calls; left-- && !code;) {
    if (kernel) withdraw_data();
    take_inputs(&cursor);
    for (int index = 0; index < request.outputs; index++) slots[index] = take_tensor(&cursor);
    if (left && phase != PHASE_REUSED) continue;
    for (int index = 0; index < request.outputs; index++) describe_tensor(outputs[index], &slots[index]);
    shared->in_earlier_call = left;
    shared->current.reports = progress.modified_input = 0;
    code = run_once(settings);
  }
  if (!code && is_poisoned && !progress.modified_input) code = run_again();
  if (!code && output_bytes() > MAX_OUTPUT_BYTES) end_call(STRAYED, 0, NULL); /* it made an output larger than its block */
  if (!code) progress.reshaped = show_outputs(true) != inferred_checksum;

  enum Stage ended_in = progress.stage;
  if (kernel) {
    call_method(RELEASE, request.release);
    free(kernel);
  }
  bool intact = release_blocks() & release_buffers();
  progress.stage = code || !intact ? ended_in : RELEASE;
  save_progress();
  if (!intact) end_call(STRAYED, 0, NULL);
  shared->current.code = code;
  shared->current.modified_input = progress.modified_input;
  return !shared->in_earlier_call;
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
