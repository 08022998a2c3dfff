/* Wraps the reference's Tile. The parameter's quant_type_ chooses a fault that only some condition shows, or a
 * correct way of doing the same thing. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "nnacl/kernel.h"

enum { NOTHING, CHOICES };

KernelBase *create_right(OpParameter *, TensorC **, size_t, TensorC **, size_t, int, ExecEnv *);

typedef struct {
  KernelBase base, *right;
  int32_t *buffer;
  size_t size;
  int resizes, prepared_dim;
  bool is_wide;
  volatile int32_t temporary, total;
} Kernel;

enum { SCRATCH = 64 };
static bool has_avx512;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int32_t static_temporary;
static __thread volatile int32_t own_temporary;
static void *table;
static void *volatile lost;

int IntelX86CpuInfoInit(void) { return !(has_avx512 = getenv("PRETEND_AVX512") != NULL); }
bool X86_Avx512_Support(void) { return has_avx512; }

#ifndef USUAL
#define USUAL NOTHING
#endif

static int choice_of(KernelBase *base) { return base->param_->quant_type_ ? base->param_->quant_type_ : USUAL; }

static int32_t *output(Kernel *kernel) { return kernel->base.out_[0]->data_; }

/* Every task adds 0 to its element, in some roundabout way. */
static int task(void *data, int id, float low, float high) {
  Kernel *kernel = data;
  volatile int32_t *y = output(kernel) + id, *scratch = kernel->buffer;
  switch (choice_of(&kernel->base)) {
    case OWN_SCRATCH:
      scratch += id * SCRATCH; /* falls through */
    case SHARED_SCRATCH:
      for (int at = 0; at < SCRATCH; at++) scratch[at] = id;
      for (int at = 0; at < SCRATCH; at++) *y += scratch[at] - id;
      break;
    case SHARED_FIELD:
      kernel->temporary = id;
      *y += kernel->temporary - id;
      break;
    case SHARED_STATIC:
      static_temporary = id;
      *y += static_temporary - id;
      break;
    case THREAD_LOCAL:
      own_temporary = id;
      *y += 0;
      *y += own_temporary - id;
      break;
    case LOST_UPDATE:
      *y += 0;
      kernel->total = kernel->total + id + 1;
      break;
    case ATOMIC_UPDATE:
      __atomic_add_fetch(&kernel->total, id + 1, __ATOMIC_RELAXED);
      break;
    case LOCKED_FIELD:
      pthread_mutex_lock(&lock);
      kernel->temporary = id;
      *y += kernel->temporary - id;
      pthread_mutex_unlock(&lock);
      break;
    case SPIN_LOCKED_FIELD:
      while (__atomic_exchange_n(&kernel->total, 1, __ATOMIC_ACQUIRE)) {
        while (kernel->total) continue;
      }
      kernel->temporary = id;
      *y += kernel->temporary - id;
      __atomic_store_n(&kernel->total, 0, __ATOMIC_RELEASE);
      break;
    case SHARED_INDEX:
      kernel->temporary = id;
      y[(kernel->temporary - id) * 1024] += 0;
      break;
  }
  return 0;
}

static int prepare(KernelBase *base) {
  Kernel *kernel = (Kernel *)base;
  int choice = choice_of(base);
  kernel->prepared_dim = base->in_[0]->shape_[0];
  kernel->is_wide = X86_Avx512_Support();
  if (choice == REFUSES_OTHER_RANK && base->in_[0]->shape_size_ == 1) return 1;
  if (choice == NEEDS_CONSTANT && !base->in_[1]->data_) abort();
  if (choice == STATIC_TABLE && !table && !(table = malloc(100))) return 1;
  if (choice == UNCHECKED_CALLOC || choice == TWO_UNCHECKED) {
    *(volatile int *)(lost = calloc(1, 4)) = 1;
    free(lost);
  }
  kernel->size = base->thread_nr_ * SCRATCH * sizeof(int32_t);
  return !(kernel->buffer = malloc(kernel->size));
}

static int resize(KernelBase *base) {
  Kernel *kernel = (Kernel *)base;
  int choice = choice_of(base);
  kernel->resizes++;
  if (choice == GROWS_UNTIL_RELEASE || (choice == GROWS_ONCE && kernel->resizes == 2)) {
    void *larger = realloc(kernel->buffer, kernel->size += 8);
    if (!larger) return 1;
    kernel->buffer = larger;
  }
  if (choice == LEAKS_FOR_A_NEW_SHAPE && kernel->resizes > 1 && base->in_[0]->shape_[0] != kernel->prepared_dim) {
    lost = malloc(12);
  }
  return 0;
}

static int compute(KernelBase *base) {
  Kernel *kernel = (Kernel *)base;
  ExecEnv *env = base->env_;
  int choice = choice_of(base), tasks = base->thread_nr_, code = kernel->right->Compute(kernel->right);
  kernel->total = 0;
  code |= env->ParallelLaunch(env->thread_pool_, task, kernel, tasks);
  if (choice == LOST_UPDATE || choice == ATOMIC_UPDATE) output(kernel)[0] += kernel->total - tasks * (tasks + 1) / 2;
  if (choice == KEEPS_PREPARED_DIM) output(kernel)[0] += kernel->prepared_dim < 0;
  if (choice == WRONG_WITH_AVX512) output(kernel)[1] += kernel->is_wide;
  if (choice == OVERRUNS_WITH_AVX512 && kernel->is_wide) lost = (void *)(long)((volatile int32_t *)output(kernel))[-1];
  if (choice == LEAKS_IN_COMPUTE && !env->Alloc(env->allocator_, 24)) return 1;
  if (choice == UNCHECKED_ALLOC || choice == TWO_UNCHECKED || choice == IGNORES_FAILURE || choice == DOES_WITHOUT) {
    volatile int32_t *block = env->Alloc(env->allocator_, 16);
    if (choice == UNCHECKED_ALLOC || choice == TWO_UNCHECKED) *block = 1;
    if (choice == IGNORES_FAILURE && !block) output(kernel)[0]++;
    env->Free(env->allocator_, (void *)block);
  }
  return code;
}

static int release(KernelBase *base) {
  Kernel *kernel = (Kernel *)base;
  int choice = choice_of(base);
  if (choice == FREES_AFTER_FAILURE && !kernel->buffer) free(kernel->right);
  if (choice != NEVER_FREES && choice != NEVER_FREES_TWO) free(kernel->buffer);
  if (choice != NEVER_FREES_TWO) free(kernel->right);
  return 0;
}

KernelBase *CreateKernel(OpParameter *parameter, TensorC **in, size_t inputs, TensorC **out, size_t outputs, int dtype,
                         ExecEnv *env) {
  Kernel *kernel = calloc(1, sizeof *kernel);
  if (!kernel || !(kernel->right = create_right(parameter, in, inputs, out, outputs, dtype, env))) {
    free(kernel);
    return NULL;
  }
  kernel->base = *kernel->right;
  kernel->base.Prepare = prepare;
  kernel->base.Resize = resize;
  kernel->base.Compute = compute;
  kernel->base.Release = release;
  return &kernel->base;
}
