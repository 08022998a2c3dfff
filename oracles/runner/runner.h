/* The runner loads one library and runs batches of cases on it, each batch in a forked child.
 * It talks over stdin and stdout only; docs/architecture.md describes the messages. */
#ifndef NNCONFORM_RUNNER_H
#define NNCONFORM_RUNNER_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum Job { JOB_LOOKUP, JOB_INFER, JOB_NNRT, JOB_KERNEL, JOB_KERNEL_TYPES, JOB_LITE, JOB_LITE_INTERFACE, JOB_COMPARE };
enum Phase { PHASE_FRESH, PHASE_POISONED, PHASE_REUSED, PHASE_COUNT };
enum Ending { RETURNED, CRASHED, STRAYED, HUNG };
enum BatchFlag {
  RETURN_PARAMS = 1,
  RETURN_DATA = 2,
  WRITE_COVERAGE = 4,
  TRACE = 8,
  FORGET_TRACE = 16,
  LARGE_HEAP = 32,
  PADDED_POOL = 64
};

typedef struct {
  int32_t size, dtype, format, data, rank, shape, slots;
} TensorLayout;

typedef struct {
  int32_t job, count, flags, function, hang_ms;
  TensorLayout tensor;
} Batch;

/* One answer. Its payload follows, then its reports. */
typedef struct {
  int32_t index, phase, ending, code, modified_input, reports, payload_size;
} Record;

typedef struct {
  char check[40], file[256];
  int32_t line, offset;
} Report;

enum { LITES_POOL_ALIGNMENT = 32, MAX_REPORTS = 8, ANSWER_SPACE = 64 << 20, MAX_PAYLOAD = 16 << 20 };

/* What parent and child share, so that the answers survive the child. */
typedef struct {
  Record current;
  Report reports[MAX_REPORTS];
  volatile uint32_t calls;
  bool in_earlier_call, finished;
  size_t used;
  uint8_t answers[ANSWER_SPACE];
} Shared;

typedef struct {
  void *handle;
  char *base, *end;
} Library;

extern Shared *shared;
extern Library library;
extern Batch batch;

typedef const uint8_t *Cursor;

static inline const void *take(Cursor *cursor, size_t size) {
  const void *start = *cursor;
  *cursor += size;
  return start;
}

static inline int32_t take_int(Cursor *cursor) {
  int32_t value;
  memcpy(&value, take(cursor, sizeof value), sizeof value);
  return value;
}

/* server.c */
void emit(const void *bytes, size_t size);
static inline void emit_int(int32_t value) { emit(&value, sizeof value); }

/* avx512.c */
enum Avx512 { NO_SWITCH, STAYS_OFF, SWITCHED_ON };
typedef struct {
  bool is_withheld, was_asked_for;
} Avx512Use;
extern Avx512Use avx512_use;
enum Avx512 switch_avx512_on(void);

/* library.c */
const char *open_library(const char *path);
int32_t offset_in_library(const void *address);
bool lookup_job(Cursor cursor, enum Phase phase);

/* A job sets shared->current.code and emits its payload. It returns false for a phase that it lacks. */
bool infer_job(Cursor cursor, enum Phase phase);
bool nnrt_job(Cursor cursor, enum Phase phase);
bool kernel_job(Cursor cursor, enum Phase phase);
bool kernel_types_job(Cursor cursor, enum Phase phase);
bool lite_job(Cursor cursor, enum Phase phase);
bool lite_interface_job(Cursor cursor, enum Phase phase);

/* buffers.c */
void reserve_buffers(bool far_guards);
void *guarded_buffer(size_t size, int32_t filler);
bool release_buffers(void);
void fill_words(void *start, size_t size, int32_t word);
bool is_filled(const void *start, size_t size, int32_t word);

/* blocks.c */
enum Guard { GUARD_AFTER, GUARD_BEFORE };
extern bool has_far_guards;
void *new_block(size_t size, enum Guard guard, int fill);
void *new_aligned_block(size_t size, size_t alignment);
bool free_block(void *start);
void serve_malloc(int fill);
void serve_lites_malloc(void);
bool release_blocks(void);

/* lite_pool.c */
void guard_pool(bool guarded);
bool is_pool_replaced(void);

/* trace.c */
void begin_trace(void);
void end_case_trace(int32_t index);
const void *novel_cases(size_t *size);

/* faults.c */
void prepare_fault_handling(void);
void watch_for_faults(void);
void add_report(const char *check, const char *file, int line, int32_t offset);
__attribute__((noreturn)) void end_child(void);
__attribute__((noreturn)) void end_call(enum Ending ending, int code, const char *check);

#endif
