/* The callbacks of -fsanitize-coverage=trace-pc,trace-cmp. They note which cases reach a new edge, or bring
 * the two sides of a comparison closer than any case before, and what those cases compared. */
#include "runner.h"

#include <sys/mman.h>
#include <unistd.h>

enum { EDGES = 1 << 18, SITES = 1 << 13, MAX_NEW_EDGES = 4096, MAX_SITES = 512, TRACE_SPACE = 16 << 20 };
enum ComparisonFlag { CONSTANT = 1, CLOSER = 2, NEVER_EQUAL = 4 };
enum { UNSEEN = 255 };

/* With CONSTANT, `second` is a constant of the library's. */
typedef struct {
  double first, second;
  int32_t site, flags;
} Comparison;

/* Outlives the children. Each novel case is its index, two counts, its new edges and its comparisons. */
static struct {
  uint8_t reached[EDGES], closest[SITES];
  size_t used;
  uint8_t novel[TRACE_SPACE];
} *memory;

/* Of the current case, which may not return. */
static uint32_t stamp = 1, edge_stamps[EDGES], site_stamps[SITES], previous;
static int32_t new_edges[MAX_NEW_EDGES], edge_count, site_count, site_slots[SITES];
static Comparison compared[MAX_SITES];

void begin_trace(void) {
  if (!(batch.flags & TRACE)) return;
  bool is_new = !memory;
  if (is_new) memory = mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) _exit(1);
  if (is_new || batch.flags & FORGET_TRACE) {
    memset(memory->reached, 0, sizeof memory->reached);
    memset(memory->closest, UNSEEN, sizeof memory->closest);
  }
  memory->used = 0;
}

const void *novel_cases(size_t *size) {
  *size = memory->used;
  return memory->novel;
}

/* The same in every process, and 0 outside the library. */
static uint32_t place_of(const void *address) {
  const char *at = address;
  if (!(batch.flags & TRACE) || at < library.base || at >= library.end) return 0;
  return ((uint32_t)(at - library.base) * 2654435761u) >> 8 | 1u << 24;
}

static void reach(uint32_t place) {
  if (!place) return;
  uint32_t edge = (place ^ previous) % EDGES;
  previous = place >> 1;
  if (memory->reached[edge] || edge_stamps[edge] == stamp || edge_count == MAX_NEW_EDGES) return;
  edge_stamps[edge] = stamp;
  new_edges[edge_count++] = (int32_t)edge;
}

static double distance(const Comparison *each) {
  return each->first > each->second ? each->first - each->second : each->second - each->first;
}

static void compare(uint32_t place, double first, double second, int32_t flags) {
  Comparison now = {first, second, (int32_t)(place % SITES), flags};
  if (!place || !(distance(&now) < 0x1p44)) return; /* addresses, NaN and infinity */
  /* A compiler may join `a == 1 && b == 2` into one branch, so each constant that is met counts as an edge. */
  if (flags & CONSTANT && first == second && (first > 8 || first < -8)) reach(place);
  if (site_stamps[now.site] == stamp) {
    Comparison *held = &compared[site_slots[now.site]];
    if (distance(&now) < distance(held)) *held = now;
  } else if (site_count < MAX_SITES) {
    site_stamps[now.site] = stamp;
    compared[site_slots[now.site] = site_count++] = now;
  }
}

static uint8_t closeness(const Comparison *each) {
  return distance(each) == 0 ? 0 : (uint8_t)(64 - __builtin_clzll((uint64_t)distance(each) + 1));
}

static void keep(const void *bytes, size_t size) {
  memcpy(memory->novel + memory->used, bytes, size);
  memory->used += size;
}

void end_case_trace(int32_t index) {
  if (!(batch.flags & TRACE)) return;
  bool is_novel = edge_count;
  for (int slot = 0; slot < site_count; slot++) {
    Comparison *each = &compared[slot];
    uint8_t *closest = &memory->closest[each->site], now = closeness(each);
    if (now < *closest) each->flags |= CLOSER, is_novel = true, *closest = now;
    if (*closest) each->flags |= NEVER_EQUAL;
  }
  for (int slot = 0; slot < edge_count; slot++) memory->reached[new_edges[slot]] = 1;
  if (is_novel && memory->used < TRACE_SPACE - sizeof new_edges - sizeof compared - 64) {
    keep((int32_t[]){index, edge_count, site_count}, 3 * sizeof(int32_t));
    keep(new_edges, (size_t)edge_count * sizeof *new_edges);
    keep(compared, (size_t)site_count * sizeof *compared);
  }
  stamp++;
  edge_count = site_count = 0;
  previous = 0;
}

#define HERE place_of(__builtin_return_address(0))
#define CALLBACKS(suffix, type)                                                                      \
  void __sanitizer_cov_trace_cmp##suffix(type a, type b) { compare(HERE, (double)a, (double)b, 0); } \
  void __sanitizer_cov_trace_const_cmp##suffix(type a, type b) { compare(HERE, (double)b, (double)a, CONSTANT); }

CALLBACKS(1, int8_t)
CALLBACKS(2, int16_t)
CALLBACKS(4, int32_t)
CALLBACKS(8, int64_t)
CALLBACKS(f, float)
CALLBACKS(d, double)

void __sanitizer_cov_trace_pc(void) { reach(HERE); }

/* `cases` is their number, their width in bits, and then each value. */
void __sanitizer_cov_trace_switch(int64_t value, const int64_t *cases) {
  uint32_t place = HERE;
  for (int64_t each = 0; place && each < cases[0]; each++) {
    int64_t label = cases[2 + each];
    bool is_narrow = cases[1] <= 32;
    compare(place + (uint32_t)each, (double)(is_narrow ? (int32_t)value : value),
            (double)(is_narrow ? (int32_t)label : label), CONSTANT);
  }
}
