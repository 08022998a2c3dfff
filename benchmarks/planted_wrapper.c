/* Calls the release, and then spoils a successful answer. benchmarks/planted.py appends a WRAP for each operator. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "nnacl/infer/infer.h"

enum { NONE, LAST_DIM, FIRST_DIM_OF_LAST_OUTPUT, REFUSAL };

static void *release;
static volatile const char *chosen; /* The benchmark sets the effect through a file. */

__attribute__((constructor)) static void load(void) {
  release = dlopen(RELEASE, RTLD_NOW | RTLD_DEEPBIND);
  chosen = mmap(NULL, 1, PROT_READ, MAP_SHARED, open(SWITCH, O_RDONLY), 0);
}

#define WITHIN(value, low, high) ((low) <= (double)(value) && (double)(value) <= (high))
#define RANK (I->shape_size_)

static double elements(const TensorC *tensor) {
  double count = 1;
  for (size_t i = 0; i < tensor->shape_size_; i++) count *= tensor->shape_[i];
  return count;
}

static int has_dim(const TensorC *tensor, int low, int high) {
  for (size_t i = 0; i < tensor->shape_size_; i++)
    if (WITHIN(tensor->shape_[i], low, high)) return 1;
  return 0;
}

static int has_value(const TensorC *const *in, size_t n, int low, int high) {
  for (size_t i = 1; i < n; i++) {
    if (!in[i]->data_ || (in[i]->data_type_ != kNumberTypeInt32 && in[i]->data_type_ != kNumberTypeInt)) continue;
    for (int at = 0; at < elements(in[i]); at++)
      if (WITHIN(((const int *)in[i]->data_)[at], low, high)) return 1;
  }
  return 0;
}

static int is_whole(const TensorC *const *in, size_t n, TensorC **out, size_t m) {
  if (!in || !out || !n || !m || !out[0] || !out[m - 1]) return 0;
  for (size_t i = 0; i < n; i++)
    if (!in[i]) return 0;
  return 1;
}

static int spoil(int effect, TensorC **out, size_t m) {
  if (effect == NONE || effect == REFUSAL) return effect == REFUSAL;
  TensorC *output = out[effect == LAST_DIM ? 0 : m - 1];
  if (output->shape_size_ == 0) {
    output->shape_[output->shape_size_++] = 2;
  } else if (output->shape_size_ <= MAX_SHAPE_SIZE) {
    int *dim = &output->shape_[effect == LAST_DIM ? output->shape_size_ - 1 : 0];
    *dim = (int)((unsigned)*dim + 1);
  }
  return 0;
}

/* The effect is decided before the call, which may rewrite the parameters. */
#define WRAP(symbol, EFFECT)                                                                \
  int symbol(const TensorC *const *in, size_t n, TensorC **out, size_t m, OpParameter *p) { \
    const TensorC *I = is_whole(in, n, out, m) ? in[0] : NULL;                              \
    int effect = I ? (EFFECT) : NONE;                                                       \
    int code = ((InferShape)dlsym(release, #symbol))(in, n, out, m, p);                     \
    return code ? code : spoil(effect, out, m);                                             \
  }
