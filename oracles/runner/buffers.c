/* Buffers that end at a guard page and start after a checked margin. Under ASan they come from malloc. */
#include "runner.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SLOTS = 48, PAGES_PER_SLOT = 16, MARGIN = 128, MAX_FILL = 4096, MAX_BUFFERS = 1 << 17 };

typedef struct {
  char *start, *mapping;
  size_t size, mapped;
  int32_t filler;
} Buffer;

static Buffer buffers[MAX_BUFFERS];
static size_t count, page;
static char *slots;
static bool under_asan;

static void *map(size_t size) { return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }

void reserve_buffers(bool far_guards) {
  page = (size_t)sysconf(_SC_PAGESIZE);
  under_asan = dlsym(RTLD_DEFAULT, "__asan_init");
  has_far_guards = far_guards;
  if (under_asan) return;
  /* With 8 GiB of nothing on each side, any wild int index faults, wherever the rest is mapped. */
  size_t span = SLOTS * PAGES_PER_SLOT * page, guard = (size_t)1 << 33;
  char *area = far_guards ? map(span + 2 * guard) : MAP_FAILED;
  if (area == MAP_FAILED) area = map(span + 2 * (guard = (size_t)1 << 22));
  if (area == MAP_FAILED) _exit(1);
  slots = area + guard;
  for (size_t slot = 0; slot < SLOTS; slot++) {
    mprotect(slots + slot * PAGES_PER_SLOT * page, page, PROT_READ | PROT_WRITE);
  }
}

/* The word, over and over, so that filling and checking are libc's fast memcpy and memcmp. */
static const int32_t *pattern(int32_t word) {
  static int32_t zeros[MAX_FILL / sizeof word], words[MAX_FILL / sizeof word];
  if (!word) return zeros;
  if (words[0] != word) {
    for (size_t at = 0; at < MAX_FILL / sizeof word; at++) words[at] = word;
  }
  return words;
}

void fill_words(void *start, size_t size, int32_t word) { memcpy(start, pattern(word), size < MAX_FILL ? size : MAX_FILL); }

bool is_filled(const void *start, size_t size, int32_t word) { return !memcmp(start, pattern(word), size); }

void *guarded_buffer(size_t size, int32_t filler) {
  if (count == MAX_BUFFERS) abort();
  Buffer *buffer = &buffers[count];
  *buffer = (Buffer){.size = size, .filler = filler};
  if (under_asan) {
    buffer->start = calloc(1, size);
  } else if (count < SLOTS && size + MARGIN <= page) {
    buffer->start = slots + count * PAGES_PER_SLOT * page + page - size;
  } else {
    size_t usable = (size + MARGIN + page - 1) / page * page;
    buffer->mapping = map(buffer->mapped = usable + page);
    if (buffer->mapping == MAP_FAILED || mprotect(buffer->mapping, usable, PROT_READ | PROT_WRITE)) abort();
    buffer->start = buffer->mapping + usable - size;
  }
  if (!under_asan) fill_words(buffer->start - MARGIN, MARGIN, filler);
  count++;
  return buffer->start;
}

/* Returns false if something was written before the start of a buffer. */
bool release_buffers(void) {
  bool intact = true;
  while (count) {
    Buffer *buffer = &buffers[--count];
    if (under_asan) {
      free(buffer->start);
      continue;
    }
    intact &= is_filled(buffer->start - MARGIN, MARGIN, buffer->filler);
    if (buffer->mapping) {
      munmap(buffer->mapping, buffer->mapped);
    } else {
      memset(buffer->start - MARGIN, 0, MARGIN + buffer->size);
    }
  }
  return intact;
}
