/* Comparisons: mutants of generated cases, run on the baseline's library and then on the new one.
 *
 * Each library stays in a runner of its own, so the two may differ in headers, sanitizers and machine. A mutant
 * follows from its index alone, so both make the same. oracles/native/comparison.py is the other end. */
#ifndef NNCONFORM_COMPARE_H
#define NNCONFORM_COMPARE_H

#include "runner.h"

#include <setjmp.h>
#include <ucontext.h>

enum { MOST_NUMBERS = 64, PHRASE_LENGTH = 4, NO_TENSOR = -1 };

/* An integer of a case. `tensor` is the input of which it is a dim, and `offset` its place in the encoded case. */
typedef struct {
  int32_t value, lowest, highest, tensor, role, offset, size;
} Number;

/* A generated case. The numbers that are sizes come first. `derived` has what its spec works out from them. */
typedef struct {
  int32_t number_count, size_count, derived_count;
  const Number *numbers;
  const int32_t *derived;
  Cursor details, encoded, end; /* the details are for its Callee */
} Parent;

/* Constants that lie close together in the new library's code. */
typedef struct {
  int32_t count, constants[PHRASE_LENGTH];
} Phrase;

/* The most promising phrases come first. */
typedef struct {
  int32_t count;
  const Phrase *phrases;
} Dictionary;

/* `changed` has a bit for each number that was given another value than its parent's. */
typedef struct {
  uint64_t changed;
  int32_t steps, first_changed, values[MOST_NUMBERS];
} Mutant;

/* What a successful call wrote. `checksum` is a weighted sum of its floats, and `squares` the sum of their squares. */
typedef struct {
  uint32_t shapes, rest;
  uint32_t axes; /* 4 bits of a hash for each axis, which only tell one way of differing from another */
  float checksum, squares;
} Digest;

/* A kind of function. `call` returns the library's status, or NOT_CALLED for a mutant that is too large. */
enum { NOT_CALLED = INT32_MIN };
typedef struct {
  void (*begin)(const Parent *parent);
  int (*call)(const Mutant *mutant, Digest *digest);
  void (*end)(void);
  bool survives_faults;
} Callee;

static inline uint32_t mix(uint32_t digest, uint32_t word) {
  digest = (digest ^ word) * 0x9E3779B1u;
  return digest ^ digest >> 15;
}

static inline uint32_t mix_bytes(uint32_t digest, const void *start, size_t size) {
  Cursor bytes = start;
  for (; size >= sizeof digest; size -= sizeof digest) digest = mix(digest, (uint32_t)take_int(&bytes));
  while (size--) digest = mix(digest, *bytes++);
  return digest;
}

static inline void store_number(void *at, int32_t size, int32_t value) {
  int64_t wide = value;
  if (size == sizeof wide) {
    memcpy(at, &wide, sizeof wide);
  } else {
    memcpy(at, &value, sizeof value);
  }
}

/* compare_job.c. The server calls the last two. */
bool compare_job(Cursor cursor, enum Phase phase);
void begin_comparison(void);
bool resume_comparison(void);

/* compare_mutants.c */
void start_from(Mutant *mutant, const Parent *parent);
void mutate(const Dictionary *dictionary, uint64_t seed);

/* compare_shapes.c and compare_kernels.c */
extern const Callee SHAPE_FUNCTION, KERNEL;

/* compare_recovery.c */
extern sigjmp_buf *volatile recovery_point;
extern volatile bool statics_changed;
void prepare_recovery(void);
void watch_statics(bool watched);

/* faults.c */
const void *faulting_instruction(const ucontext_t *context);

#endif
