/* A kernel's memory: blocks with a guard page on one side and a checked margin on the other.
 *
 * While a kernel runs, malloc serves such blocks too, so that an overrun cannot damage the heap that later cases
 * use. While Lite runs, it serves them to the library's own calls. Under ASan every block is ASan's own. */
#include "runner.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MARGIN = 128, MARGIN_FILL = 0x7B, FREED_FILL = 0xFF, NOT_SERVING = -1, MALLOC_ALIGNMENT = 16 };
enum { MAX_BLOCKS = 1 << 16, MOST_OUTLIVING = 1 << 13, KEPT_SIZES = 9, KEPT_OF_A_SIZE = 256, LARGEST_BLOCK = 1 << 28 };

typedef struct {
  char *start, *margin, *pages;
  size_t size, slack; /* the slack is what alignment leaves between its end and the guard page */
  int order; /* it has 2^order pages */
  bool freed, from_malloc;
} Block;

bool has_far_guards;
static Block blocks[MAX_BLOCKS];
static size_t count, outliving, page;
static int malloc_fill = NOT_SERVING;
static bool overrun, serves_lite;
/* Mapping costs more than most kernels do, so small mappings serve case after case. */
static char *kept[KEPT_SIZES][KEPT_OF_A_SIZE];
static int kept_count[KEPT_SIZES];

void *__libc_malloc(size_t), *__libc_realloc(void *, size_t), __libc_free(void *);
__attribute__((weak)) void *__interceptor_malloc(size_t);
__attribute__((weak)) void *__interceptor_realloc(void *, size_t), __interceptor_free(void *);
#define UNDER_ASAN (__interceptor_malloc != NULL)
#define REAL(function) (UNDER_ASAN ? __interceptor_##function : __libc_##function)

static size_t guard_size(void) { return has_far_guards ? 1 << 24 : 1 << 16; }

static char *take_pages(int order) {
  if (order < KEPT_SIZES && kept_count[order]) return kept[order][--kept_count[order]];
  size_t size = page << order, guard = guard_size();
  char *area = mmap(NULL, size + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return area == MAP_FAILED || mprotect(area + guard, size, PROT_READ | PROT_WRITE) ? NULL : area + guard;
}

static void return_pages(Block *block) {
  if (block->order < KEPT_SIZES && kept_count[block->order] < KEPT_OF_A_SIZE) {
    kept[block->order][kept_count[block->order]++] = block->pages;
  } else {
    munmap(block->pages - guard_size(), (page << block->order) + 2 * guard_size());
  }
  block->pages = NULL;
}

/* NULL for a size that no allocator would serve, such as a negative one. */
static void *place_block(size_t size, size_t slack, enum Guard guard, int fill) {
  if (size > LARGEST_BLOCK || count == MAX_BLOCKS) return NULL;
  if (!page) page = (size_t)sysconf(_SC_PAGESIZE);
  Block block = {.size = size, .slack = slack};
  if (UNDER_ASAN) {
    if (!(block.start = __interceptor_malloc(size))) return NULL;
  } else {
    while (page << block.order < size + slack + MARGIN) block.order++;
    if (!(block.pages = take_pages(block.order))) return NULL;
    block.start = guard == GUARD_BEFORE ? block.pages : block.pages + (page << block.order) - slack - size;
    block.margin = guard == GUARD_BEFORE ? block.start + size : block.start - MARGIN;
    memset(block.margin, MARGIN_FILL, MARGIN);
    memset(block.start + size, MARGIN_FILL, slack);
  }
  blocks[count++] = block;
  return memset(block.start, fill, size);
}

void *new_block(size_t size, enum Guard guard, int fill) { return place_block(size, 0, guard, fill); }

/* For Lite, which relies on its allocators' alignment, and calls them from several threads. */
void *new_aligned_block(size_t size, size_t alignment) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  void *start = place_block(size, -size % alignment, GUARD_AFTER, MARGIN_FILL);
  if (start) blocks[count - 1].from_malloc = true;
  pthread_mutex_unlock(&lock);
  return start;
}

static Block *find_block(const void *start) {
  for (size_t index = count; start && index--;) {
    if (blocks[index].start == start) return &blocks[index];
  }
  return NULL;
}

static void check_margin(const Block *block) {
  overrun |= block->margin[0] != MARGIN_FILL || memcmp(block->margin, block->margin + 1, MARGIN - 1);
  for (size_t at = 0; at < block->slack; at++) overrun |= block->start[block->size + at] != MARGIN_FILL;
}

/* Returns false for memory that is no block. A small block is not used again in this case, and holds NaNs. */
bool free_block(void *start) {
  Block *block = find_block(start);
  if (!block) return false;
  if (block->freed) end_call(STRAYED, 0, "");
  block->freed = true;
  if (UNDER_ASAN) {
    __interceptor_free(start);
    block->start = NULL;
  } else if (block->order < KEPT_SIZES) {
    memset(start, FREED_FILL, block->size);
  } else {
    check_margin(block);
    return_pages(block);
    block->start = NULL;
  }
  return true;
}

/* Ends a case. Returns false if something was written into a margin. What malloc gave may be kept in a static. */
bool release_blocks(void) {
  malloc_fill = NOT_SERVING;
  serves_lite = false;
  size_t end = count;
  count = outliving;
  for (size_t index = count; index < end; index++) {
    Block *block = &blocks[index];
    if (block->pages) check_margin(block);
    if (block->from_malloc && !block->freed) {
      blocks[count++] = *block;
    } else if (block->pages) {
      return_pages(block);
    } else if (UNDER_ASAN) {
      __interceptor_free(block->start);
    }
  }
  outliving = count;
  bool intact = !overrun;
  overrun = false;
  return intact;
}

void serve_malloc(int fill) { malloc_fill = fill; }

void serve_lites_malloc(void) { serves_lite = true; }

void *malloc(size_t size) {
  /* Lite takes its buffers from malloc itself, and its many small objects through operator new. */
  if (serves_lite && outliving <= MOST_OUTLIVING && offset_in_library(__builtin_return_address(0))) {
    return new_aligned_block(size, MALLOC_ALIGNMENT);
  }
  if (malloc_fill == NOT_SERVING || outliving > MOST_OUTLIVING) return REAL(malloc)(size);
  void *start = new_block(size, GUARD_BEFORE, malloc_fill);
  if (start) blocks[count - 1].from_malloc = true;
  return start;
}

void free(void *start) {
  if (!free_block(start)) REAL(free)(start);
}

void *realloc(void *start, size_t size) {
  Block *block = find_block(start);
  if (!block) return REAL(realloc)(start, size);
  void *moved = malloc(size);
  if (!moved) return NULL;
  memcpy(moved, start, size < block->size ? size : block->size);
  free_block(start);
  return moved;
}
