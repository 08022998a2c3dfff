/* What blocks.c, heap.c and threads.c offer a job, beyond what runner.h declares. */
#ifndef NNCONFORM_BLOCKS_H
#define NNCONFORM_BLOCKS_H

#include "runner.h"

/* Who has to give a block back. */
enum Origin { FROM_RUNNER, FROM_ALLOC, FROM_MALLOC };

/* Where a kernel asked for memory. */
typedef struct {
  const void *caller;
  int32_t stage, size;
} Allocation;

typedef struct {
  char *start, *margin, *pages;
  size_t size, mapped, slack; /* the slack is what alignment leaves between its end and the guard page */
  enum Origin origin;
  Allocation allocation;
  bool freed;
} Block;

/* blocks.c */
extern bool maps_every_block; /* also under ASan, whose own blocks cannot be protected */
Block *place_block(size_t size, size_t slack, enum Guard guard, int fill);
Block *find_block(const void *start);
Block *blocks_of_this_case(size_t *count);
size_t outliving_blocks(void);
bool is_crowded(void);
void check_margins_after_earlier_call(void);

typedef struct {
  int64_t blocks, bytes;
} Held;

Held held_by_kernels(void);

/* heap.c */
enum { MOST_NOTED = 4096, NONE_FAILS = -1 };

/* A kernel's allocations, numbered from 0. */
typedef struct {
  int32_t stage, count, failing;
  Allocation noted[MOST_NOTED];
} Ledger;

extern Ledger ledger;
void *allocate(size_t size, enum Origin origin, enum Guard guard, int fill, const void *caller);
void stop_serving_malloc(void);

/* threads.c */
typedef int (*Task)(void *data, int id, float lowest_share, float highest_share);
typedef bool IsOutput(const Block *block);
bool prepare_threads(void);
int launch_on_threads(Task task, void *data, int count, IsOutput *is_output);

__attribute__((weak)) void *__interceptor_malloc(size_t);
__attribute__((weak)) void __interceptor_free(void *);
#define UNDER_ASAN (__interceptor_malloc != NULL)

#endif
