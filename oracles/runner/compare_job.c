/* Runs the mutants of some parents on one library.
 *
 * On the baseline's library it keeps a digest of each mutant that succeeds. The new library gets those digests, runs
 * the same mutants, and keeps the ones that it answers otherwise. */
#include "compare.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { ON_OLD_LIBRARY = -1, RESULT_SPACE = MAX_PAYLOAD - 4096, KINDS = 1 << 13, MOST_OF_A_KIND = 24 };
enum { MOST_RESTARTS = 1024, MOST_HANGS = 8 };
enum Way { STATUS, FAULT, SHAPES, REST, FLOATS };
enum Running { NOTHING, PARENT, MUTANT };

/* Of the Euclidean norm of the outputs' floats. A checksum that is off by less may differ by rounding alone. */
static const double ROUNDING = 2e-5;

/* `job` is the one that runs such cases. Mutant i has the parent i / brood. */
typedef struct {
  int32_t job, seed, parents, brood, milliseconds, phrases, answers;
} Request;

typedef struct {
  int32_t index;
  Digest digest;
} Answer;

/* Its parent's numbers follow, as the mutant has them. `earlier` counts those that were kept of its kind. */
typedef struct {
  int32_t parent, way, code, earlier;
} Difference;

/* Outlives the children, so that the next one goes on after the mutant that ended the last. */
static struct {
  int32_t position, ran, running, ending, ending_code;
  double deadline;
  Mutant mutant;
  int32_t kept_of_kind[KINDS], last_parent_of_kind[KINDS];
  size_t used;
  uint8_t results[RESULT_SPACE];
} *progress;

static int restarts, hangs;
static Request request;
static Dictionary dictionary;
static const Answer *answers;
static const Callee *callee;
static Parent *parents;

static bool is_old(void) { return request.answers == ON_OLD_LIBRARY; }

static int32_t end_position(void) { return is_old() ? request.parents * request.brood : request.answers; }

static int32_t current_index(void) { return is_old() ? progress->position : answers[progress->position].index; }

static bool is_within(int32_t parent) {
  return progress->position < end_position() && current_index() < (parent + 1) * request.brood;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void keep(const void *bytes, size_t size) {
  if (progress->used + size > RESULT_SPACE) return;
  memcpy(progress->results + progress->used, bytes, size);
  progress->used += size;
}

/* Builds also differ on invalid input, and often. So that such differences cannot crowd out a rare one, a kind is
 * narrow: the way in which the answers differ, what was changed first, and how large the new values are. */
static void keep_difference(enum Way way, int32_t code) {
  const Mutant *mutant = &progress->mutant;
  int32_t parent = current_index() / request.brood;
  uint32_t bits = 1, kind = mix(way + 1, (uint32_t)code);
  for (uint64_t left = mutant->changed; left; left &= left - 1) {
    bits |= (uint32_t)llabs(mutant->values[__builtin_ctzll(left)]);
  }
  kind = mix(kind, (uint32_t)parents[parent].numbers[mutant->first_changed].role);
  kind = mix(mix(kind, (uint32_t)__builtin_clz(bits)), mutant->steps > 1) % KINDS;
  int32_t earlier = progress->kept_of_kind[kind];
  if (earlier == MOST_OF_A_KIND || (earlier && progress->last_parent_of_kind[kind] == parent)) return;
  progress->kept_of_kind[kind]++;
  progress->last_parent_of_kind[kind] = parent;
  keep(&(Difference){parent, way, code, earlier}, sizeof(Difference));
  keep(mutant->values, (size_t)parents[parent].number_count * sizeof *mutant->values);
}

static void compare_with_old(int code, const Digest *digest) {
  const Digest *old = &answers[progress->position].digest;
  double gap = (double)digest->checksum - old->checksum;
  if (code) {
    keep_difference(STATUS, code);
  } else if (digest->shapes != old->shapes) {
    uint32_t bits = digest->axes ^ old->axes;
    keep_difference(SHAPES, (int32_t)((bits | bits >> 1 | bits >> 2 | bits >> 3) & 0x11111111));
  } else if (digest->rest != old->rest) {
    keep_difference(REST, 0);
  } else if (gap * gap > ROUNDING * ROUNDING * old->squares) {
    keep_difference(FLOATS, 0);
  }
}

static void finish_mutant(void) {
  progress->running = NOTHING;
  progress->position++;
}

/* A mutant on which the old library faults is dropped. */
static void note_fault(int32_t code) {
  if (!is_old()) keep_difference(FAULT, code);
  progress->ran++;
  finish_mutant();
}

static int call(enum Running running, Digest *digest) {
  *digest = (Digest){0};
  progress->running = running;
  shared->calls++;
  return callee->call(&progress->mutant, digest);
}

static void run_mutant(void) {
  Answer answer = {.index = current_index()};
  mutate(&dictionary, (uint64_t)(uint32_t)request.seed << 32 | (uint32_t)answer.index);
  int code = progress->mutant.changed ? call(MUTANT, &answer.digest) : NOT_CALLED;
  if (!is_old()) {
    compare_with_old(code, &answer.digest);
  } else if (code == 0) {
    keep(&answer, sizeof answer);
  }
  progress->ran++;
  finish_mutant();
}

static Digest call_unchanged(const Parent *parent, enum Running running) {
  Digest digest;
  start_from(&progress->mutant, parent);
  int code = call(running, &digest);
  progress->running = NOTHING;
  digest.rest += (uint32_t)code;
  return digest;
}

/* For damage that does not lie in statics. */
static void end_child_unless_as_before(const Parent *parent, const Digest *before) {
  recovery_point = NULL;
  Digest now = call_unchanged(parent, NOTHING);
  if (memcmp(&now, before, sizeof now)) end_child();
}

/* It keeps nothing on the stack, which a faulting call may have overwritten. */
static void run_brood(void) {
  static sigjmp_buf after_fault;
  static const Parent *parent;
  static Digest before;
  static bool is_stateful;
  parent = &parents[current_index() / request.brood];
  callee->begin(parent);
  /* The first call may fill tables. A library that writes to its statics on the second too does so by design. */
  watch_statics(false);
  call_unchanged(parent, PARENT);
  watch_statics(true);
  before = call_unchanged(parent, PARENT);
  is_stateful = statics_changed;

  int signal = sigsetjmp(after_fault, false);
  if (signal) {
    note_fault(signal);
    end_child_unless_as_before(parent, &before);
  }
  recovery_point = callee->survives_faults ? &after_fault : NULL;
  while (is_within((int32_t)(parent - parents))) {
    run_mutant();
    if (statics_changed && !is_stateful) end_child(); /* the next mutant would not meet the library as it was */
  }
  end_child_unless_as_before(parent, &before);
  callee->end();
}

static void take_request(Cursor cursor) {
  memcpy(&request, take(&cursor, sizeof request), sizeof request);
  callee = request.job == JOB_KERNEL ? &KERNEL : &SHAPE_FUNCTION;
  dictionary = (Dictionary){request.phrases, take(&cursor, (size_t)request.phrases * sizeof(Phrase))};
  if (!is_old()) answers = take(&cursor, (size_t)request.answers * sizeof *answers);
  if (!(parents = calloc((size_t)request.parents, sizeof *parents))) abort();
  for (Parent *parent = parents; parent < parents + request.parents; parent++) {
    parent->number_count = take_int(&cursor);
    parent->size_count = take_int(&cursor);
    parent->derived_count = take_int(&cursor);
    int32_t details_size = take_int(&cursor), encoded_size = take_int(&cursor);
    parent->numbers = take(&cursor, (size_t)parent->number_count * sizeof(Number));
    parent->derived = take(&cursor, (size_t)parent->derived_count * sizeof(int32_t));
    parent->details = take(&cursor, (size_t)details_size);
    parent->encoded = take(&cursor, (size_t)encoded_size);
    parent->end = cursor;
    take(&cursor, (size_t)(-encoded_size & 3)); /* to keep integers aligned */
  }
}

static bool may_go_on(void) { return restarts < MOST_RESTARTS && hangs < MOST_HANGS; }

/* A library that keeps ending its child gets fewer mutants: each parent earns one restart. What only seems to hang
 * depends on the host's load, so a hang costs no other mutant its turn. */
static void pass_what_ended_last_child(void) {
  if (progress->position == end_position()) return;
  int32_t parent = current_index() / request.brood;
  bool is_over_share = progress->ending != HUNG && restarts > parent + 1;
  bool drops_brood = progress->running == PARENT || is_over_share;
  if (progress->running == MUTANT) note_fault(progress->ending == HUNG ? -1 : progress->ending_code);
  while (drops_brood && is_within(parent)) progress->position++;
  progress->running = NOTHING;
}

/* Its code is the number of mutants that ran, and its payload their Answers or Differences. */
bool compare_job(Cursor cursor, enum Phase phase) {
  if (phase != PHASE_FRESH) return false;
  batch.flags &= ~WRITE_COVERAGE; /* coverage is what a spec has judged */
  take_request(cursor);
  double allowed = request.milliseconds ? request.milliseconds * 1e-3 : INFINITY;
  if (!progress->deadline) progress->deadline = seconds() + allowed;
  pass_what_ended_last_child();
  prepare_recovery();
  while (progress->position < end_position() && may_go_on() && seconds() < progress->deadline) run_brood();
  shared->current = (Record){.code = progress->ran};
  emit(progress->results, progress->used);
  return true;
}

void begin_comparison(void) {
  if (!progress) progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (progress == MAP_FAILED) _exit(1);
  memset(progress, 0, offsetof(__typeof__(*progress), results));
  restarts = hangs = 0;
}

/* After a child has ended early. Returns false if even the one that was only to send the results did. */
bool resume_comparison(void) {
  if (!may_go_on()) return false;
  progress->ending = shared->current.ending;
  progress->ending_code = shared->current.code;
  hangs += progress->ending == HUNG;
  restarts += progress->ending != HUNG;
  shared->current = (Record){0};
  return true;
}
