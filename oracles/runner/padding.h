/* Blocks from libc's malloc, filled and with padding on both sides, for the many small objects of Lite.
 * A read just outside one then gives the same value in every run, and a write there is seen when it is freed.
 *
 * Reproducers hold this file too, so it is in the part of C that is also C++. */
enum { PADDING = 32, PADDING_FILL = 0x7B, PADDED_HEAD = 16 + PADDING, LARGEST_PADDED = 1 << 20 };

static void *new_padded(size_t size) {
  char *head = (char *)__libc_malloc(PADDED_HEAD + size + PADDING);
  if (!head) return NULL;
  memset(head, PADDING_FILL, PADDED_HEAD + size + PADDING);
  memcpy(head, &size, sizeof size);
  return head + PADDED_HEAD;
}

/* Before its own blocks libc keeps their size, neither half of which can be the fill. A stray write may change one. */
static bool is_padded(const void *start) {
  const uint32_t *words = (const uint32_t *)start, filled = 0x01010101u * PADDING_FILL;
  return start && (words[-1] == filled || words[-2] == filled);
}

static size_t size_of_padded(const void *start) { return *(const size_t *)((const char *)start - PADDED_HEAD); }

static bool is_intact(const char *padding) { return *padding == PADDING_FILL && !memcmp(padding, padding + 1, PADDING - 1); }

/* Returns false, and frees nothing, if something was written into the padding. */
static bool free_padded(void *start) {
  char *bytes = (char *)start;
  if (!is_intact(bytes - PADDING) || !is_intact(bytes + size_of_padded(start))) return false;
  __libc_free(bytes - PADDED_HEAD);
  return true;
}

static void *moved_padded(void *start, size_t size) {
  void *moved = __libc_malloc(size);
  size_t old_size = size_of_padded(start);
  if (!moved) return NULL;
  memcpy(moved, start, size < old_size ? size : old_size);
  free(start);
  return moved;
}
