/* Prints, for a write at each offset from a block of 10 bytes, whether the block is still known and frees cleanly. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t), __libc_free(void *);

#include "padding.h"

int main(int count, char **offsets) {
  if (is_padded(malloc(10)) || is_padded(malloc(1 << 24)) || is_padded(NULL)) return 1;
  for (int index = 1; index < count; index++) {
    char *start = new_padded(10);
    start[atoi(offsets[index])] = 0;
    puts(!is_padded(start) ? "unknown" : free_padded(start) ? "clean" : "seen");
  }
}
