/* As much of Lite's C interface as a reproducer uses, on top of the C++ one. The wheels have only that. */
#include <dlfcn.h>

#include "lite_api.c"

Library library;

typedef Object *MSModelHandle;
typedef Handle *MSTensorHandle;
typedef int32_t *MSContextHandle;
typedef enum { kMSStatusSuccess } MSStatus;
enum { kMSDeviceTypeCPU, kMSModelTypeMindIR = 4 };
typedef struct {
  size_t handle_num;
  MSTensorHandle *handle_list;
  Vector tensors;
} MSTensorHandleArray;
typedef struct {
  size_t shape_num;
  int64_t shape[32];
} MSShapeInfo;

__attribute__((constructor)) static void load(void) {
  library.handle = dlopen(getenv("LITE"), RTLD_NOW);
  find_lite_api();
}

#define MSContextCreate() malloc(sizeof(int32_t))
#define MSContextSetThreadNum(context, threads) (*(context) = (threads))
#define MSContextAddDeviceInfo(context, device)
#define MSModelDestroy(model) lite.delete_model(*(model))
#define MSTensorGetDataType lite.dtype
#define MSTensorGetMutableData lite.data
#define MSTensorGetData lite.data

static MSStatus code_of(Status status) { return lite.status_code(&status); }

static MSTensorHandleArray handles_of(Vector tensors) {
  MSTensorHandleArray array = {LENGTH(Handle, &tensors), calloc(64, sizeof(MSTensorHandle)), tensors};
  for (size_t i = 0; i < array.handle_num; i++) array.handle_list[i] = (Handle *)tensors.begin + i;
  return array;
}

static MSModelHandle MSModelCreate(void) {
  Object *model = calloc(1, sizeof *model);
  lite.new_model(model);
  return model;
}

static MSStatus MSModelBuild(MSModelHandle model, const void *bytes, size_t size, int type, MSContextHandle threads) {
  int (*detect_avx512)(void) = (int (*)(void))dlsym(library.handle, "IntelX86CpuInfoInit");
  if (detect_avx512) detect_avx512();
  return code_of(lite.build(model, bytes, size, type, cpu_context(*threads)));
}

static MSTensorHandleArray MSModelGetInputs(MSModelHandle model) { return handles_of(lite.inputs(model)); }

static MSStatus MSModelResize(MSModelHandle model, MSTensorHandleArray inputs, MSShapeInfo *given, size_t count) {
  Vector shapes[64];
  for (size_t i = 0; i < count; i++) shapes[i] = (Vector){given[i].shape, given[i].shape + given[i].shape_num};
  return code_of(lite.resize(model, &inputs.tensors, &(Vector){shapes, shapes + count}));
}

static MSStatus MSModelPredict(MSModelHandle model, MSTensorHandleArray inputs, MSTensorHandleArray *outputs,
                               void *before, void *after) {
  static const Object no_callback;
  Vector tensors = {0};
  MSStatus status = code_of(lite.predict(model, &inputs.tensors, &tensors, &no_callback, &no_callback));
  *outputs = handles_of(tensors);
  return status;
}

static const int64_t *MSTensorGetShape(MSTensorHandle tensor, size_t *rank) {
  *rank = LENGTH(int64_t, lite.shape(tensor));
  return lite.shape(tensor)->begin;
}
