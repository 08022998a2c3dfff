/* Has the Lite runtime build a .ms model, resize it and predict, and emits the outputs or the log.
 *
 * A case has a session for the fresh phase, and perhaps one for the reused phase: a model and its predictions.
 * The poisoned phase repeats the first session with its tasks in a race.
 * Without a prediction, its answer is the shapes that building inferred. */
#include "blocks.h"
#include "lite_api.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum Stage { BUILD, RESIZE, INPUTS, PREDICT, RELEASE };
enum { MINDIR_LITE = 4, MODEL_ALIGNMENT = 16, MISFIT = -1, MAX_INPUTS = 1024, MAX_DIMS = 32, MAX_LOG = 16384 };

typedef struct {
  int32_t threads, is_guarded, with_avx512, measures_growth, spill_size, fresh_size, reused_size;
} Request;

/* The start of the payload, kept up to date so that it says where a fault was. Tensors follow, then the log. */
typedef struct {
  int32_t stage, modified_input, tensors_shown, is_pool_replaced, asked_for_avx512;
  int32_t held_blocks; /* once the model is gone */
} Progress;

/* A tensor in a request or a payload. Its int64 dims follow, then its data. */
typedef struct {
  int32_t dtype, rank, size;
} Header;

typedef struct {
  Header header;
  int64_t dims[MAX_DIMS];
  const void *data;
} Input;

static Request request;
static Progress progress;
static Input given[MAX_INPUTS];
static const char *spill_path;
static int log_file = -1;

static void save_progress(void) { memcpy(shared->answers + shared->used + sizeof(Record), &progress, sizeof progress); }

static void enter(enum Stage stage) {
  progress.stage = stage;
  save_progress();
  shared->calls++;
}

static int code_of(Status status) { return (int)lite.status_code(&status); }

/* A build with glog logs to stderr, and any other to stdout. */
static void start_log(void) {
  if (log_file < 0) {
    log_file = memfd_create("log", 0);
    fcntl(log_file, F_SETFL, O_APPEND);
    fflush(stdout);
    dup2(log_file, STDOUT_FILENO);
    dup2(log_file, STDERR_FILENO);
  }
  fflush(stdout);
  if (lseek(log_file, 0, SEEK_END) && ftruncate(log_file, 0)) abort();
}

static void emit_log(void) {
  static char text[MAX_LOG];
  fflush(stdout);
  ssize_t size = pread(log_file, text, sizeof text, 0);
  if (size > 0) emit(text, (size_t)size);
}

static size_t size_of(const Handle *tensor) {
  const Vector *shape = lite.shape(tensor);
  for (const int64_t *dim = shape->begin; dim != shape->end; dim++) {
    if (*dim <= 0) return 0;
  }
  return lite.size(tensor);
}

/* Data goes to the spill file if the request names one, since a whole model's outputs need not fit a payload. */
static void show(const Vector *tensors, bool with_data) {
  FILE *spill = with_data && request.spill_size ? fopen(spill_path, "wb") : NULL;
  for (Handle *tensor = tensors->begin; tensor != tensors->end; tensor++) {
    const Vector *shape = lite.shape(tensor);
    size_t size = with_data ? size_of(tensor) : 0;
    const void *data = size && (spill || size <= MAX_PAYLOAD / 2) ? lite.data(tensor) : NULL;
    Header header = {lite.dtype(tensor), (int32_t)LENGTH(int64_t, shape), data ? (int32_t)size : 0};
    emit(&header, sizeof header);
    emit(shape->begin, (size_t)header.rank * sizeof(int64_t));
    if (data) note_output(data);
    if (data && spill) fwrite(data, 1, size, spill);
    if (data && !spill) emit(data, size);
  }
  if (spill) fclose(spill);
  progress.tensors_shown = (int32_t)LENGTH(Handle, tensors);
}

static Input take_input(Cursor *cursor) {
  Input input;
  memcpy(&input.header, take(cursor, sizeof input.header), sizeof input.header);
  size_t dims_size = (size_t)input.header.rank * sizeof(int64_t);
  memcpy(input.dims, take(cursor, dims_size), dims_size);
  input.data = take(cursor, (size_t)input.header.size);
  return input;
}

/* The runtime retypes float16 inputs, so an input may come in several types. Returns false if they do not fit. */
static bool take_inputs(Cursor *cursor, const Vector *inputs) {
  size_t count = (size_t)take_int(cursor);
  if (count != LENGTH(Handle, inputs) || count > MAX_INPUTS) return false;
  for (size_t index = 0; index < count; index++) {
    int32_t dtype = lite.dtype((Handle *)inputs->begin + index);
    given[index].data = NULL;
    for (int32_t types = take_int(cursor); types--;) {
      Input input = take_input(cursor);
      if (input.header.dtype == dtype) given[index] = input;
    }
    if (!given[index].data) return false;
  }
  return true;
}

static int resize_if_needed(Object *model, const Vector *inputs) {
  static Vector shapes[MAX_INPUTS];
  size_t count = LENGTH(Handle, inputs);
  bool is_needed = request.measures_growth;
  for (size_t index = 0; index < count; index++) {
    const Vector *now = lite.shape((Handle *)inputs->begin + index);
    int64_t *dims = given[index].dims;
    size_t rank = (size_t)given[index].header.rank;
    shapes[index] = (Vector){dims, dims + rank, dims + rank};
    is_needed |= LENGTH(int64_t, now) != rank || memcmp(now->begin, dims, rank * sizeof *dims);
  }
  if (!is_needed) return 0;
  enter(RESIZE);
  return code_of(lite.resize(model, inputs, &(Vector){shapes, shapes + count, shapes + count}));
}

static bool fill(const Vector *inputs) {
  enter(INPUTS);
  for (size_t index = 0; index < LENGTH(Handle, inputs); index++) {
    Handle *tensor = (Handle *)inputs->begin + index;
    size_t size = (size_t)given[index].header.size;
    void *data = lite.data(tensor);
    if (size_of(tensor) != size || (size && !data)) return false;
    if (size) memcpy(data, given[index].data, size);
  }
  return true;
}

static void note_modified_input(const Vector *inputs) {
  for (size_t index = LENGTH(Handle, inputs); index--;) {
    Handle *tensor = (Handle *)inputs->begin + index;
    size_t size = (size_t)given[index].header.size;
    if (size && size_of(tensor) == size && memcmp(lite.data(tensor), given[index].data, size)) {
      progress.modified_input = (int32_t)index + 1;
    }
  }
}

static int predict(Object *model, Cursor *cursor) {
  static const Object no_callback;
  enter(INPUTS);
  Vector inputs = lite.inputs(model), outputs = {0};
  int code = take_inputs(cursor, &inputs) ? resize_if_needed(model, &inputs) : MISFIT;
  if (!code && !fill(&inputs)) code = MISFIT;
  if (!code) {
    enter(PREDICT);
    code = code_of(lite.predict(model, &inputs, &outputs, &no_callback, &no_callback));
  }
  if (!code && !shared->in_earlier_call) {
    note_modified_input(&inputs);
    show(&outputs, true);
  }
  if (code && progress.stage == INPUTS) show(&inputs, false);
  delete_tensors(&inputs);
  delete_tensors(&outputs);
  return code;
}

static int run_session(Cursor cursor) {
  int32_t size = take_int(&cursor), predictions = take_int(&cursor);
  int64_t held_before = request.measures_growth ? held_by_kernels().blocks : 0;
  void *bytes = request.is_guarded ? new_aligned_block((size_t)size, MODEL_ALIGNMENT) : malloc((size_t)size);
  if (!bytes) abort();
  memcpy(bytes, take(&cursor, (size_t)size), (size_t)size);
  const Handle *context = cpu_context(request.threads);
  if (request.is_guarded) serve_lites_malloc();

  Object model = {0};
  shared->in_earlier_call = predictions > 1;
  enter(BUILD);
  lite.new_model(&model);
  int code = code_of(lite.build(&model, bytes, (size_t)size, MINDIR_LITE, context));
  if (!code && !predictions) {
    Vector outputs = lite.outputs(&model);
    show(&outputs, false);
    delete_tensors(&outputs);
  }
  while (!code && predictions--) {
    shared->in_earlier_call = predictions;
    code = predict(&model, &cursor);
    check_margins_after_earlier_call();
  }
  if (code) emit_log();

  enum Stage ended_in = progress.stage;
  enter(RELEASE);
  lite.delete_model(&model);
  free(bytes);
  progress.is_pool_replaced = is_pool_replaced();
  progress.asked_for_avx512 = avx512_use.was_asked_for;
  if (request.measures_growth) progress.held_blocks = (int32_t)(held_by_kernels().blocks - held_before);
  enter(ended_in);
  return code;
}

bool lite_job(Cursor cursor, enum Phase phase) {
  static bool can_race;
  memcpy(&request, take(&cursor, sizeof request), sizeof request);
  if (phase == PHASE_POISONED && !(can_race && prepare_threads())) return false;
  if (phase == PHASE_REUSED && !request.reused_size) return false;
  if (find_lite_api()) abort();
  spill_path = take(&cursor, (size_t)request.spill_size);
  progress = (Progress){0};
  emit(&progress, sizeof progress);
  start_log();
  /* The runtime in 2.0.0's converter lacks the call that the one behind its Python interface makes. */
  if (request.with_avx512) switch_avx512_on();
  avx512_use = (Avx512Use){.is_withheld = !request.with_avx512};
  guard_pool(request.is_guarded);
  schedule_tasks(!request.is_guarded ? BY_THE_POOL : phase == PHASE_POISONED ? IN_TURNS : IN_ORDER);
  int code = run_session(phase == PHASE_REUSED ? cursor + request.fresh_size : cursor);
  can_race = !code && !request.with_avx512 && had_several_tasks();
  if (!release_blocks()) end_call(STRAYED, 0, NULL);
  shared->current.code = code;
  shared->current.modified_input = progress.modified_input;
  return !shared->in_earlier_call;
}

/* Its payload is the first part of the interface that the library lacks. */
bool lite_interface_job(Cursor cursor, enum Phase phase) {
  (void)cursor;
  const char *missing = find_lite_api();
  if (missing) emit(missing, strlen(missing));
  return phase == PHASE_FRESH;
}
