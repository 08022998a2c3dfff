/* What a kernel calls back: Lite's allocator, its thread pool and its manager of packed weights. */
#include "kernel_job.h"

#include <stdlib.h>

enum { MOST_PACKS = 16 };

/* The packed form of one input, which every kernel of the same model gets. */
typedef struct {
  int input;
  size_t size;
  void *block;
} Pack;

bool has_split_work, has_asked_for_weights;
static Pack packs[MOST_PACKS];
static int pack_count;

static void *env_alloc(void *allocator, size_t size) {
  (void)allocator;
  const void *caller = __builtin_return_address(0);
  if (setup.is_poisoned) return allocate(size, FROM_ALLOC, GUARD_AFTER, POISON, caller);
  return allocate(size, FROM_ALLOC, GUARD_BEFORE, 0, caller);
}

static void env_free(void *allocator, void *start) {
  (void)allocator;
  free(start);
}

static bool is_output(const Block *block) {
  for (int index = 0; index < request.outputs; index++) {
    if (FIELD(void *, outputs[index], data) == block->start) return true;
  }
  return false;
}

static int env_launch(void *pool, Task task, void *data, int count) {
  (void)pool;
  has_split_work |= count > 1;
  if (setup.on_threads) return launch_on_threads(task, data, count, is_output);
  int code = 0;
  for (int id = 0; id < count; id++) code |= task(data, setup.is_poisoned ? count - 1 - id : id, 0, 1);
  return code;
}

void *build_env(void) {
  char *env = guarded_buffer((size_t)request.env_size, filler);
  *(void **)(env + request.alloc) = env_alloc;
  *(void **)(env + request.free) = env_free;
  *(void **)(env + request.launch) = env_launch;
  return env;
}

static int input_with(const void *data) {
  for (int index = 0; index < request.inputs; index++) {
    if (data && FIELD(void *, inputs[index], data) == data) return index;
  }
  return -1;
}

static void *get_weights(void *manager, const void *data, size_t size, bool *is_packed) {
  (void)manager;
  int input = input_with(data);
  has_asked_for_weights = true;
  for (const Pack *pack = packs; pack < packs + pack_count; pack++) {
    if ((*is_packed = pack->input == input && pack->size == size)) return pack->block;
  }
  *is_packed = false;
  void *block = size ? allocate(size, FROM_ALLOC, GUARD_BEFORE, 0, __builtin_return_address(0)) : NULL;
  if (setup.weights == SHARED_WEIGHTS && block && input >= 0 && pack_count < MOST_PACKS) {
    packs[pack_count++] = (Pack){input, size, block};
  }
  return block;
}

static void free_weights(void *manager, void *block) {
  (void)manager;
  if (setup.weights == LENT_WEIGHTS) free(block);
}

void offer_weights(char *kernel) {
  *(bool *)(kernel + request.shares_weights) = true;
  *(void **)(kernel + request.manager) = packs;
  *(void **)(kernel + request.get_weights) = get_weights;
  *(void **)(kernel + request.free_weights) = free_weights;
}

void forget_shared_weights(void) { pack_count = 0; }
