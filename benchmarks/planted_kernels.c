/* Wraps the release's kernels. benchmarks/planted_kernels.py chooses the effect through a file. */
#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>

#include "nnacl/kernel.h"

enum { NONE, EFFECTS };

typedef int (*Task)(void *data, int id, float, float);

static volatile struct {
  int32_t effect, place, has_fired;
} *chosen;
static KernelBase right;
static ExecEnv env, right_env;
static Task right_task;
static volatile int running_task, tasks_done;
static bool is_spoilt, saw_unknown_dim, has_kept_a_block;
static void *volatile lost;

__attribute__((constructor)) static void load(void) {
  chosen = mmap(NULL, sizeof *chosen, PROT_READ | PROT_WRITE, MAP_SHARED, open(SWITCH, O_RDWR), 0);
}

static bool fires(int effect) {
  if (chosen->effect != effect) return false;
  return (chosen->has_fired = true);
}

static size_t elements(const TensorC *tensor) {
  size_t count = 1;
  for (size_t axis = 0; axis < tensor->shape_size_; axis++) count *= (size_t)tensor->shape_[axis];
  return count;
}

/* One element: the chosen one if the output is as large as input 0, and otherwise the last. */
static void spoil(KernelBase *kernel) {
  const TensorC *output = kernel->out_[0];
  size_t count = elements(output), at = count - 1;
  if (!count || !output->data_) return;
  if (chosen->place >= 0 && (size_t)chosen->place < count && count == elements(kernel->in_[0])) at = (size_t)chosen->place;
  if (output->data_type_ == kNumberTypeFloat32) {
    float *y = (float *)output->data_ + at;
    *y = isfinite(*y) ? *y + fabsf(*y) / 2 + 1 : 0;
  } else {
    static const size_t widths[] = {1, 4, 1, 2, 4, 8, 4, 1, 2, 4, 8, 4, 2, 4, 8};
    ((unsigned char *)output->data_)[at * widths[output->data_type_ - kNumberTypeBool]] ^= 1;
  }
}

static int run_task(void *data, int id, float low, float high) {
  if (chosen->effect == SHARED_VARIABLE) running_task = id;
  int code = right_task(data, id, low, high);
  if (chosen->effect == SHARED_VARIABLE && running_task != id) is_spoilt = true;
  if (chosen->effect == LOST_UPDATE) tasks_done = tasks_done + 1;
  return code;
}

static int launch(void *pool, void *task, void *data, int count) {
  if (count < 2 || !(fires(SHARED_VARIABLE) || fires(LOST_UPDATE))) return right_env.ParallelLaunch(pool, task, data, count);
  right_task = task;
  tasks_done = 0;
  int code = right_env.ParallelLaunch(pool, run_task, data, count);
  is_spoilt |= chosen->effect == LOST_UPDATE && tasks_done != count;
  return code;
}

static void give_back(void *allocator, void *block) {
  if (block && !has_kept_a_block && fires(DROPPED_FREE)) {
    has_kept_a_block = true;
  } else {
    right_env.Free(allocator, block);
  }
}

static int prepare(KernelBase *kernel) {
  saw_unknown_dim = kernel->in_[0]->shape_size_ && kernel->in_[0]->shape_[0] < 0;
  if (fires(LEAK_IN_PREPARE) && !(lost = malloc(40))) return 1;
  if (fires(UNCHECKED_MALLOC_IN_PREPARE)) {
    *(volatile char *)(lost = malloc(40)) = 1;
    free(lost);
  }
  return right.Prepare(kernel);
}

static int resize(KernelBase *kernel) {
  if (fires(LEAK_IN_RESIZE) && !env.Alloc(env.allocator_, 40)) return 1;
  return right.Resize(kernel);
}

static int compute(KernelBase *kernel) {
  is_spoilt = false;
  if (fires(LEAK_IN_COMPUTE) && !(lost = malloc(40))) return 1;
  if (fires(UNCHECKED_ALLOC_IN_COMPUTE) || fires(SUCCESS_WITHOUT_MEMORY)) {
    lost = env.Alloc(env.allocator_, 40);
    if (!lost && chosen->effect == SUCCESS_WITHOUT_MEMORY) return 0;
    *(volatile char *)lost = 1;
    right_env.Free(env.allocator_, lost);
  }
  int code = right.Compute(kernel);
  if (!code && (is_spoilt || fires(WRONG_ELEMENT) || (saw_unknown_dim && fires(KEPT_UNKNOWN_DIM)))) spoil(kernel);
  return code;
}

KernelBase *CreateKernel(OpParameter *parameter, TensorC **in, size_t inputs, TensorC **out, size_t outputs, int dtype,
                         ExecEnv *given) {
  static __typeof__(CreateKernel) *create;
  if (!create) create = dlsym(RTLD_NEXT, "CreateKernel");
  env = right_env = *given;
  env.ParallelLaunch = launch;
  env.Free = give_back;
  has_kept_a_block = false;
  KernelBase *kernel = create(parameter, in, inputs, out, outputs, dtype, &env);
  if (!kernel) return NULL;
  right = *kernel;
  kernel->Prepare = prepare;
  kernel->Resize = resize;
  kernel->Compute = compute;
  return kernel;
}
