/* Takes the place of Lite's memory pools, which would hide stray accesses, and serves guarded blocks instead.
 *
 * The runner's definitions of the pools' methods come before the library's, unless its build hides them. */
#include "runner.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum { MAX_LIVE = 4096, NOT_POOLED = -1 };
enum Change { KEEP, SET, ADD, SUBTRACT };

typedef struct {
  void *start;
  int references;
} Pooled;

static Pooled live[MAX_LIVE];
static size_t count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_guarded, was_asked;

void guard_pool(bool guarded) {
  is_guarded = guarded;
  count = 0;
}

bool is_pool_replaced(void) { return was_asked; }

static Pooled *find(const void *start) {
  for (size_t index = 0; index < count; index++) {
    if (live[index].start == start) return &live[index];
  }
  return NULL;
}

static void *allocate(size_t size) {
  was_asked = true;
  pthread_mutex_lock(&lock);
  void *start = count < MAX_LIVE ? new_aligned_block(size, LITES_POOL_ALIGNMENT) : NULL;
  if (start) live[count++] = (Pooled){start, 0};
  pthread_mutex_unlock(&lock);
  return start;
}

/* Returns whether the memory came from the pool. */
static bool release(void *start) {
  pthread_mutex_lock(&lock);
  Pooled *pooled = find(start);
  if (pooled) *pooled = live[--count];
  pthread_mutex_unlock(&lock);
  return pooled && free_block(start);
}

static int references(void *start, enum Change change, int by) {
  pthread_mutex_lock(&lock);
  Pooled *pooled = find(start);
  if (pooled && change == SET) pooled->references = by;
  if (pooled && change == ADD) pooled->references += by;
  if (pooled && change == SUBTRACT) pooled->references -= by;
  int now = pooled ? pooled->references : NOT_POOLED;
  pthread_mutex_unlock(&lock);
  return now;
}

/* The library's own definition of the method that this stands in. */
#define OWN(method) ((__typeof__(&method))dlsym(library.handle, #method))

#define COUNTING(method, change)                                                       \
  int method(void *pool, void *start, int by) {                                        \
    return is_guarded ? references(start, change, by) : OWN(method)(pool, start, by);  \
  }

/* Memory that is not the pool's goes to the library's own Free, since the pools differ in what they do with it. */
#define REPLACE(Malloc, Free, RefCount, SetRefCount, IncRefCount, DecRefCount)                                     \
  void *Malloc(void *pool, size_t size) { return is_guarded ? allocate(size) : OWN(Malloc)(pool, size); }          \
  void Free(void *pool, void *start) {                                                                             \
    if (!is_guarded || (start && !release(start))) OWN(Free)(pool, start);                                         \
  }                                                                                                                \
  int RefCount(void *pool, void *start) { return is_guarded ? references(start, KEEP, 0) : OWN(RefCount)(pool, start); } \
  COUNTING(SetRefCount, SET)                                                                                       \
  COUNTING(IncRefCount, ADD)                                                                                       \
  COUNTING(DecRefCount, SUBTRACT)

#define POOL(class)                                                                                    \
  REPLACE(class##6MallocEm, class##4FreeEPv, class##8RefCountEPv, class##11SetRefCountEPvi,            \
          class##11IncRefCountEPvi, class##11DecRefCountEPvi)

POOL(_ZN9mindspore16DefaultAllocator)
POOL(_ZN9mindspore11MemOperator)
