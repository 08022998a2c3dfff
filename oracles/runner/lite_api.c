/* Finds Lite's interface in the library, and makes the contexts that models are built in. */
#include "lite_api.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 64, NEVER_RELEASED = 1 << 30 };

LiteApi lite;

static const struct {
  void *function;
  const char *name, *symbol;
} WANTED[] = {
    {&lite.new_context, "Context::Context", "_ZN9mindspore7ContextC1Ev"},
    {&lite.set_threads, "Context::SetThreadNum", "_ZN9mindspore7Context12SetThreadNumEi"},
    {&lite.devices, "Context::MutableDeviceInfo", "_ZN9mindspore7Context17MutableDeviceInfoEv"},
    {&lite.new_device, "DeviceInfoContext::DeviceInfoContext", "_ZN9mindspore17DeviceInfoContextC2Ev"},
    {&lite.cpu_vtable, "CPUDeviceInfo", "_ZTVN9mindspore13CPUDeviceInfoE"},
    {&lite.new_model, "Model::Model", "_ZN9mindspore5ModelC1Ev"},
    {&lite.delete_model, "Model::~Model", "_ZN9mindspore5ModelD1Ev"},
    {&lite.build, "Model::Build", "_ZN9mindspore5Model5BuildEPKvmNS_9ModelTypeERKSt10shared_ptrINS_7ContextEE"},
    {&lite.inputs, "Model::GetInputs", "_ZN9mindspore5Model9GetInputsEv"},
    {&lite.outputs, "Model::GetOutputs", "_ZN9mindspore5Model10GetOutputsEv"},
    {&lite.resize, "Model::Resize",
     "_ZN9mindspore5Model6ResizeERKSt6vectorINS_8MSTensorESaIS2_EERKS1_IS1_IlSaIlEESaIS8_EE"},
    {&lite.predict, "Model::Predict",
     "_ZN9mindspore5Model7PredictERKSt6vectorINS_8MSTensorESaIS2_EEPS4_RKSt8functionIFbS6_S6_RKNS_15MSCallBackParamEEESF_"},
    {&lite.status_code, "Status::StatusCode", "_ZNK9mindspore6Status10StatusCodeEv"},
    {&lite.shape, "MSTensor::Shape", "_ZNK9mindspore8MSTensor5ShapeEv"},
    {&lite.dtype, "MSTensor::DataType", "_ZNK9mindspore8MSTensor8DataTypeEv"},
    {&lite.size, "MSTensor::DataSize", "_ZNK9mindspore8MSTensor8DataSizeEv"},
    {&lite.data, "MSTensor::MutableData", "_ZN9mindspore8MSTensor11MutableDataEv"},
    {&lite.delete_tensor, "MSTensor::~MSTensor", "_ZN9mindspore8MSTensorD1Ev"},
};

const char *find_lite_api(void) {
  for (size_t index = 0; !lite.delete_tensor && index < sizeof WANTED / sizeof *WANTED; index++) {
    void *found = dlsym(library.handle, WANTED[index].symbol);
    if (!found) return WANTED[index].name;
    memcpy(WANTED[index].function, &found, sizeof found);
  }
  return NULL;
}

/* One context serves every model with that many threads. */
const Handle *cpu_context(int32_t threads) {
  static struct {
    void *vtable;
    int32_t owners, watchers;
  } counts = {NULL, NEVER_RELEASED, NEVER_RELEASED};
  static struct {
    Object context, device;
    Handle shared_context, shared_device;
  } made[MAX_THREADS + 1];
  __typeof__(*made) *own = &made[threads];
  if (own->shared_context.object) return &own->shared_context;
  lite.new_context(&own->context);
  lite.set_threads(&own->context, threads);
  /* CPUDeviceInfo's constructor is inline: it sets the vtable, and make_shared then sets the pointer to itself. */
  lite.new_device(&own->device);
  own->shared_device = (Handle){&own->device, &counts};
  own->device.words[0] = lite.cpu_vtable + 2 * sizeof(void *);
  memcpy(&own->device.words[1], &own->shared_device, sizeof(Handle));
  *lite.devices(&own->context) = (Vector){&own->shared_device, &own->shared_device + 1, &own->shared_device + 1};
  own->shared_context = (Handle){&own->context, &counts};
  return &own->shared_context;
}

void delete_tensors(Vector *tensors) {
  for (Handle *tensor = tensors->begin; tensor != tensors->end; tensor++) lite.delete_tensor(tensor);
  free(tensors->begin);
  *tensors = (Vector){0};
}

/* Each thread pool would start a shell to read the processor's speed, which takes 30 times as long as a case. */
FILE *popen(const char *command, const char *mode) {
  (void)command;
  (void)mode;
  errno = ENOSYS;
  return NULL;
}
