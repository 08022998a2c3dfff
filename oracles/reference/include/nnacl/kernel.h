/* NNACL's generic kernel interface. Names, values and layouts match MindSpore 2.10.0. */
#ifndef NNCONFORM_KERNEL_H
#define NNCONFORM_KERNEL_H

#include "nnacl/infer/common_infer.h"

enum { PrimType_DepthToSpace = 45, PrimType_Range = 115, PrimType_TileFusion = 160 };

typedef enum TensorCategoryC { VarTensor, ConstTensor, ConstScalar } TensorCategoryC;

/* The caller's allocator and threads. A task is int (*)(void *data, int id, float, float). */
typedef struct ExecEnv {
  void *allocator_;
  void *thread_pool_;
  void *(*Alloc)(void *allocator, size_t size);
  void (*Free)(void *allocator, void *block);
  int (*ParallelLaunch)(void *thread_pool, void *task, void *data, int task_count);
} ExecEnv;

typedef struct KernelBase {
  int (*Release)(struct KernelBase *);
  int (*Prepare)(struct KernelBase *);
  int (*Compute)(struct KernelBase *);
  int (*Resize)(struct KernelBase *);
  int (*InferShape)(struct KernelBase *);
  int (*UpdateThread)(int32_t, int64_t, int64_t, int64_t, int);
  OpParameter *param_;
  int thread_nr_;
  ExecEnv *env_;
  TensorC **in_;
  size_t in_size_;
  TensorC **out_;
  size_t out_size_;
  bool train_session_;
  void *workspace_;
  int work_size_;
} KernelBase;

#ifdef __cplusplus
extern "C" {
#endif
bool SupportKernelC(int type, int dtype);
/* The caller frees the kernel, after its Release. */
KernelBase *CreateKernel(OpParameter *parameter, TensorC **inputs, size_t input_count, TensorC **outputs,
                         size_t output_count, int dtype, ExecEnv *env);
#ifdef __cplusplus
}
#endif

#endif
