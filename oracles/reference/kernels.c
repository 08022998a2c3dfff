/* The kernels of Range, Tile and DepthToSpace. Each says what one element is, and the tasks share the elements. */
#include "nnacl/kernel.h"

#include "checks.h"
#include "nnacl/depth_to_space_parameter.h"
#include "nnacl/range_parameter.h"
#include "nnacl/tile_parameter.h"

typedef void (*WriteElement)(const KernelBase *kernel, size_t index, void *element);

typedef struct {
  KernelBase base;
  WriteElement write;
} Kernel;

static size_t element_size(int dtype) {
  if (dtype == kNumberTypeBool || dtype == kNumberTypeUInt8) return 1;
  return dtype == kNumberTypeInt32 || dtype == kNumberTypeFloat32 ? 4 : 0;
}

static void copy_element(const TensorC *x, size_t index, void *element) {
  size_t size = element_size(x->data_type_);
  memcpy(element, (const char *)x->data_ + index * size, size);
}

static void write_range(const KernelBase *kernel, size_t index, void *element) {
  const RangeParameter *range = (const RangeParameter *)kernel->param_;
  TensorC *const *bounds = kernel->in_;
  if (kernel->in_size_ == 1) {
    *(int32_t *)element = (int32_t)(range->start_ + (int64_t)index * range->delta_);
  } else if (is_int32(bounds[0])) {
    *(int32_t *)element = (int32_t)(*(int32_t *)bounds[0]->data_ + (int64_t)index * *(int32_t *)bounds[2]->data_);
  } else {
    *(float *)element = (float)(*(float *)bounds[0]->data_ + (double)index * *(float *)bounds[2]->data_);
  }
}

static void write_tile(const KernelBase *kernel, size_t index, void *element) {
  const TensorC *x = kernel->in_[0];
  const TensorC *tiled = kernel->out_[0];
  size_t source = 0, stride = 1;
  for (size_t back = 1; back <= x->shape_size_; back++) {
    size_t dim = (size_t)x->shape_[x->shape_size_ - back];
    source += index % dim * stride;
    stride *= dim;
    index /= (size_t)tiled->shape_[tiled->shape_size_ - back];
  }
  copy_element(x, source, element);
}

static void write_depth_to_space(const KernelBase *kernel, size_t index, void *element) {
  const DepthToSpaceParameter *parameter = (const DepthToSpaceParameter *)kernel->param_;
  const int *dims = kernel->out_[0]->shape_;
  size_t block = (size_t)parameter->block_size_, height = (size_t)dims[1], width = (size_t)dims[2];
  size_t depth = (size_t)dims[3], channel = index % depth, column = index / depth % width;
  size_t row = index / depth / width % height, image = index / depth / width / height;
  size_t pixel = (image * (height / block) + row / block) * (width / block) + column / block;
  size_t place = row % block * block + column % block;
  size_t source_channel = parameter->mode_ == 0 ? place * depth + channel : channel * block * block + place;
  copy_element(kernel->in_[0], pixel * depth * block * block + source_channel, element);
}

static int run_task(void *data, int id, float lowest_share, float highest_share) {
  (void)lowest_share;
  (void)highest_share;
  const Kernel *kernel = data;
  const TensorC *output = kernel->base.out_[0];
  size_t count = (size_t)element_count(output), size = element_size(output->data_type_);
  for (size_t index = (size_t)id; index < count; index += (size_t)kernel->base.thread_nr_) {
    kernel->write(&kernel->base, index, (char *)output->data_ + index * size);
  }
  return NNACL_OK;
}

static int compute(KernelBase *kernel) {
  return kernel->env_->ParallelLaunch(kernel->env_->thread_pool_, (void *)run_task, kernel, kernel->thread_nr_);
}

static int succeed(KernelBase *kernel) {
  (void)kernel;
  return NNACL_OK;
}

static int check_depth_to_space(KernelBase *kernel) {
  int mode = ((const DepthToSpaceParameter *)kernel->param_)->mode_;
  return (mode == 0 || mode == 1) && kernel->in_[0]->format_ == Format_NHWC ? NNACL_OK : NNACL_PARAM_INVALID;
}

static WriteElement writer_of(int type) {
  if (type == PrimType_DepthToSpace) return write_depth_to_space;
  return type == PrimType_Range ? write_range : type == PrimType_TileFusion ? write_tile : NULL;
}

bool SupportKernelC(int type, int dtype) {
  return writer_of(type) && element_size(dtype) >= (type == PrimType_Range ? 4 : 1);
}

KernelBase *CreateKernel(OpParameter *parameter, TensorC **inputs, size_t input_count, TensorC **outputs,
                         size_t output_count, int dtype, ExecEnv *env) {
  Kernel *kernel = SupportKernelC(parameter->type_, dtype) ? malloc(sizeof *kernel) : NULL;
  if (kernel == NULL) return NULL;
  kernel->write = writer_of(parameter->type_);
  kernel->base = (KernelBase){
      .Prepare = succeed,
      .Resize = parameter->type_ == PrimType_DepthToSpace ? check_depth_to_space : succeed,
      .Compute = compute,
      .Release = succeed,
      .param_ = parameter,
      .thread_nr_ = parameter->thread_num_,
      .env_ = env,
      .in_ = inputs,
      .in_size_ = input_count,
      .out_ = outputs,
      .out_size_ = output_count,
  };
  return &kernel->base;
}
