/* While a kernel runs, malloc and its kin serve guarded blocks, so that an overrun cannot damage the heap that
 * later cases use. Each allocation is noted, and one can be made to fail.
 * While Lite runs, malloc serves such blocks to the library's own calls, and padded ones to any other. */
#include "blocks.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum { NOT_SERVING = -1, MALLOC_ALIGNMENT = 16, LITES_FILL = 0x7B, MOST_OUTLIVING_LITE = 1 << 13 };
enum { SMALLEST_RESERVE = 64 << 20 };

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);
__attribute__((weak)) void *__interceptor_calloc(size_t, size_t), *__interceptor_realloc(void *, size_t);
__attribute__((weak)) void *__interceptor_memalign(size_t, size_t);
#define REAL(function) (UNDER_ASAN ? __interceptor_##function : __libc_##function)
#define CALLER __builtin_return_address(0)

#include "padding.h"

typedef struct {
  void *start;
  size_t alignment, size;
  bool is_lent;
} Reserve;

static Reserve reserve;
Ledger ledger = {.failing = NONE_FAILS};
static int malloc_fill = NOT_SERVING;
static bool serves_lite, has_padded;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; /* several threads may allocate */

void serve_malloc(int fill) { malloc_fill = fill; }

void serve_lites_malloc(void) {
  serves_lite = true;
  has_padded = !UNDER_ASAN;
}

void stop_serving_malloc(void) {
  malloc_fill = NOT_SERVING;
  serves_lite = false;
}

/* For Lite, which relies on its allocators' alignment. */
void *new_aligned_block(size_t size, size_t alignment) {
  pthread_mutex_lock(&lock);
  Block *block = place_block(size, -size % alignment, GUARD_AFTER, LITES_FILL);
  if (block) block->origin = FROM_MALLOC;
  pthread_mutex_unlock(&lock);
  return block ? block->start : NULL;
}

void *allocate(size_t size, enum Origin origin, enum Guard guard, int fill, const void *caller) {
  pthread_mutex_lock(&lock);
  Allocation allocation = {caller, ledger.stage, size < INT32_MAX ? (int32_t)size : INT32_MAX};
  if (ledger.count < MOST_NOTED) ledger.noted[ledger.count] = allocation;
  size_t slack = origin == FROM_ALLOC && batch.flags & PADDED_POOL ? -size % LITES_POOL_ALIGNMENT : 0;
  Block *block = ledger.count++ == ledger.failing ? NULL : place_block(size, slack, guard, fill);
  if (block) {
    block->origin = origin;
    block->allocation = allocation;
  } else {
    errno = ENOMEM;
  }
  pthread_mutex_unlock(&lock);
  return block ? block->start : NULL;
}

static void *serve(size_t size, int fill, const void *caller) {
  return allocate(size, FROM_MALLOC, GUARD_BEFORE, fill, caller);
}

void *malloc(size_t size) {
  /* Lite takes its buffers from malloc itself, and its many small objects through operator new. */
  if (serves_lite && outliving_blocks() <= MOST_OUTLIVING_LITE && offset_in_library(CALLER)) {
    return new_aligned_block(size, MALLOC_ALIGNMENT);
  }
  if (malloc_fill != NOT_SERVING) return serve(size, malloc_fill, CALLER);
  if (!serves_lite || size > LARGEST_PADDED) return REAL(malloc)(size);
  if (has_padded) return new_padded(size);
  void *start = REAL(malloc)(size);
  /* So that a member which no constructor sets does not depend on earlier cases. */
  return start ? memset(start, LITES_FILL, size) : NULL;
}

void *calloc(size_t count, size_t size) {
  if (malloc_fill == NOT_SERVING) return REAL(calloc)(count, size);
  return __builtin_mul_overflow(count, size, &size) ? NULL : serve(size, 0, CALLER);
}

/* Lite's pool reserves 256 MiB for each model, and never touches it once the runner has taken the pool's place.
 * Under qemu, mapping that costs more than the model does. So one reserve serves model after model. */
static void *lend_reserve(size_t alignment, size_t size) {
  if (!reserve.start) reserve = (Reserve){REAL(memalign)(alignment, size), alignment, size, false};
  if (reserve.is_lent || reserve.alignment != alignment || reserve.size != size) return REAL(memalign)(alignment, size);
  reserve.is_lent = reserve.start != NULL;
  return reserve.start;
}

/* A block starts at a page, unless it is ASan's. */
static void *aligned(size_t alignment, size_t size, const void *caller) {
  if (serves_lite && size >= SMALLEST_RESERVE && is_pool_replaced()) return lend_reserve(alignment, size);
  bool is_served = malloc_fill != NOT_SERVING && alignment <= 4096 && !UNDER_ASAN;
  return is_served ? serve(size, malloc_fill, caller) : REAL(memalign)(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) { return aligned(alignment, size, CALLER); }

int posix_memalign(void **result, size_t alignment, size_t size) {
  void *start = aligned(alignment, size, CALLER);
  if (start) *result = start;
  return start ? 0 : ENOMEM;
}

static void free_unguarded(void *start) {
  if (!has_padded || !is_padded(start)) {
    REAL(free)(start);
  } else if (!free_padded(start)) {
    end_call(STRAYED, 0, NULL);
  }
}

void free(void *start) {
  if (start == reserve.start) {
    reserve.is_lent = false;
    return;
  }
  bool is_serving = malloc_fill != NOT_SERVING;
  if (is_serving) pthread_mutex_lock(&lock);
  if (!free_block(start)) free_unguarded(start);
  if (is_serving) pthread_mutex_unlock(&lock);
}

void *realloc(void *start, size_t size) {
  const Block *block = find_block(start);
  bool is_serving = malloc_fill != NOT_SERVING;
  if (!block && has_padded && is_padded(start)) return moved_padded(start, size);
  if (!block && (start || !is_serving)) return REAL(realloc)(start, size);
  void *moved = is_serving ? serve(size, malloc_fill, CALLER) : REAL(malloc)(size);
  if (!moved || !block) return moved;
  memcpy(moved, start, size < block->size ? size : block->size);
  free(start);
  return moved;
}
