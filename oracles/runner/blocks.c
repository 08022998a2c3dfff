/* A kernel's memory: blocks with a guard page on one side and a checked margin on the other.
 * Under ASan every block is ASan's own. */
#include "blocks.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MARGIN = 128, MARGIN_FILL = 0x7B, FREED_FILL = 0xFF, MAX_BLOCKS = 1 << 16, LARGEST_BLOCK = 1 << 28 };
enum { SMALL_MAPPING = 1 << 20, KEPT_SIZES = 13, KEPT_OF_A_SIZE = 256, KEPT_BYTES = 64 << 20 };
enum { MOST_OUTLIVING = 1 << 10, MOST_OUTLIVING_BYTES = 64 << 20 };

bool has_far_guards, maps_every_block;
static Block blocks[MAX_BLOCKS];
static size_t count, outliving, page;
static bool overrun;
/* Mapping costs more than most kernels do, so mappings serve case after case. Each has 2^order pages. */
static char *kept[KEPT_SIZES][KEPT_OF_A_SIZE];
static int kept_count[KEPT_SIZES];
static size_t kept_bytes;

static size_t guard_size(void) { return has_far_guards ? 1 << 24 : 1 << 16; }

static int order_of(size_t size) { return __builtin_ctzl(size / page); }

static char *take_pages(size_t size) {
  int order = order_of(size);
  if (order < KEPT_SIZES && kept_count[order]) {
    kept_bytes -= size;
    return kept[order][--kept_count[order]];
  }
  size_t guard = guard_size();
  char *area = mmap(NULL, size + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return area == MAP_FAILED || mprotect(area + guard, size, PROT_READ | PROT_WRITE) ? NULL : area + guard;
}

static void return_pages(Block *block, bool may_keep) {
  int order = order_of(block->mapped);
  if (may_keep && order < KEPT_SIZES && kept_count[order] < KEPT_OF_A_SIZE && kept_bytes < KEPT_BYTES) {
    kept_bytes += block->mapped;
    kept[order][kept_count[order]++] = block->pages;
  } else {
    munmap(block->pages - guard_size(), block->mapped + 2 * guard_size());
  }
  block->pages = NULL;
}

/* NULL for a size that no allocator would serve, such as a negative one. */
Block *place_block(size_t size, size_t slack, enum Guard guard, int fill) {
  if (size > LARGEST_BLOCK || count == MAX_BLOCKS) return NULL;
  if (!page) page = (size_t)sysconf(_SC_PAGESIZE);
  Block block = {.size = size, .slack = slack};
  if (UNDER_ASAN && !maps_every_block) {
    if (!(block.start = __interceptor_malloc(size))) return NULL;
  } else {
    block.mapped = page;
    while (block.mapped < size + slack + MARGIN) block.mapped *= 2;
    if (!(block.pages = take_pages(block.mapped))) return NULL;
    block.start = guard == GUARD_BEFORE ? block.pages : block.pages + block.mapped - slack - size;
    block.margin = guard == GUARD_BEFORE ? block.start + size : block.start - MARGIN;
    memset(block.margin, MARGIN_FILL, MARGIN);
    memset(block.start + size, MARGIN_FILL, slack);
  }
  memset(block.start, fill, size);
  blocks[count] = block;
  return &blocks[count++];
}

void *new_block(size_t size, enum Guard guard, int fill) {
  const Block *block = place_block(size, 0, guard, fill);
  return block ? block->start : NULL;
}

Block *find_block(const void *start) {
  for (size_t index = count; start && index--;) {
    if (blocks[index].start == start) return &blocks[index];
  }
  return NULL;
}

Block *blocks_of_this_case(size_t *found) {
  *found = count - outliving;
  return blocks + outliving;
}

static void check_margin(const Block *block) {
  overrun |= block->margin[0] != MARGIN_FILL || memcmp(block->margin, block->margin + 1, MARGIN - 1);
  for (size_t at = 0; at < block->slack; at++) overrun |= block->start[block->size + at] != MARGIN_FILL;
}

/* Returns false for memory that is no block. A small block is not used again in this case, and holds NaNs.
 * A kernel's large one is unmapped, so that any use of it faults. */
bool free_block(void *start) {
  Block *block = find_block(start);
  if (!block) return false;
  if (block->freed) end_call(STRAYED, 0, "");
  if (!block->pages) {
    __interceptor_free(start);
    block->start = NULL;
  } else if (block->mapped <= SMALL_MAPPING || block->origin == FROM_RUNNER) {
    memset(start, FREED_FILL, block->size);
  } else {
    check_margin(block);
    return_pages(block, false);
    block->start = NULL;
  }
  block->freed = true;
  return true;
}

/* So that the last call of a case is not blamed for what an earlier one wrote. */
void check_margins_after_earlier_call(void) {
  if (!shared->in_earlier_call) return;
  for (const Block *block = blocks + outliving; block < blocks + count; block++) {
    if (block->pages) check_margin(block);
  }
  if (overrun) end_call(STRAYED, 0, NULL);
}

Held held_by_kernels(void) {
  Held held = {0};
  for (const Block *block = blocks; block < blocks + count; block++) {
    if (block->freed || block->origin == FROM_RUNNER) continue;
    held.blocks++;
    held.bytes += (int64_t)block->size;
  }
  return held;
}

size_t outliving_blocks(void) { return outliving; }

/* Whether kernels have leaked so much that the next case should have a new process. */
bool is_crowded(void) { return outliving > MOST_OUTLIVING || held_by_kernels().bytes > MOST_OUTLIVING_BYTES; }

/* Ends a case. Returns false if something was written into a margin. What malloc gave may be kept in a static. */
bool release_blocks(void) {
  stop_serving_malloc();
  size_t end = count;
  count = outliving;
  for (size_t index = count; index < end; index++) {
    Block *block = &blocks[index];
    if (block->pages) check_margin(block);
    if (block->origin == FROM_MALLOC && !block->freed) {
      blocks[count++] = *block;
    } else if (block->pages) {
      return_pages(block, true);
    } else if (UNDER_ASAN) {
      __interceptor_free(block->start);
    }
  }
  outliving = count;
  bool intact = !overrun;
  overrun = false;
  return intact;
}
