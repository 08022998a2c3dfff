/* Makes the NNRt API and probe calls that a case lists. Each function's number is emitted before the call
 * and its result after it, so the trace of a case that dies shows where. */
#include "runner.h"

#include <dlfcn.h>

enum Function {
  CONSTRUCT, CREATE_DESC, SET_DATA_TYPE, SET_SHAPE, SET_FORMAT, ADD_TENSOR, DESTROY_DESC, SET_TENSOR_TYPE,
  SET_TENSOR_DATA, ADD_OPERATION, SPECIFY, FINISH, DESTROY, CREATE_BUILDER, BUILD, GET_PRIMITIVE,
  DESTROY_BUILDER, GET_FIELD, FUNCTION_COUNT
};

static const char *const NAMES[FUNCTION_COUNT] = {
    "OH_NNModel_Construct", "OH_NNTensorDesc_Create", "OH_NNTensorDesc_SetDataType", "OH_NNTensorDesc_SetShape",
    "OH_NNTensorDesc_SetFormat", "OH_NNModel_AddTensorToModel", "OH_NNTensorDesc_Destroy",
    "OH_NNModel_SetTensorType", "OH_NNModel_SetTensorData", "OH_NNModel_AddOperation",
    "OH_NNModel_SpecifyInputsAndOutputs", "OH_NNModel_Finish", "OH_NNModel_Destroy", "NNConformProbe_Create",
    "NNConformProbe_Build", "NNConformProbe_GetPrimitive", "NNConformProbe_Destroy", "NNConformProbe_GetField"};

enum { NO_HANDLE = -1 };

typedef struct {
  uint32_t *data, size;
} Indices;

/* NNConformDepthToSpace, of nnconform_probe.h. */
typedef struct {
  int64_t block_size;
  int32_t format;
  char mode[20];
} Primitive;

/* NNConformField. */
typedef struct {
  uint32_t integer_count, real_count;
  int64_t integers[16];
  float reals[16];
  char text[32];
} Field;

typedef struct {
  int32_t function, null_handle, null_pointer, number;
  uint32_t tensor;
  int32_t data_size;
} Call;

static void *functions[FUNCTION_COUNT];
static void *model, *desc, *builder;

#define AS(result, function, ...) ((result(*)(__VA_ARGS__))functions[function])

static void begin(enum Function function) {
  shared->calls++;
  emit_int(function);
}

static void *take_buffer(Cursor *cursor, size_t size) {
  return memcpy(guarded_buffer(size, 0), take(cursor, size), size);
}

static Indices *take_indices(Cursor *cursor) {
  int32_t size = take_int(cursor);
  if (size < 0) return NULL;
  Indices *indices = guarded_buffer(sizeof *indices, 0);
  *indices = (Indices){size ? take_buffer(cursor, (size_t)size * sizeof(uint32_t)) : NULL, (uint32_t)size};
  return indices;
}

static void destroy(enum Function function, void **handle) {
  if (!*handle) return;
  begin(function);
  int code = 0;
  if (function == DESTROY_DESC) code = AS(int, DESTROY_DESC, void **)(handle);
  if (function == DESTROY) AS(void, DESTROY, void **)(handle);
  if (function == DESTROY_BUILDER) AS(void, DESTROY_BUILDER, void *)(*handle);
  emit_int(code);
  *handle = NULL;
}

static int call_with_operands(const Call *call, void *handle, Cursor *cursor) {
  Indices *inputs = take_indices(cursor), *outputs = take_indices(cursor), *params = take_indices(cursor);
  if (call->null_pointer && params) *params = (Indices){NULL, 1};
  if (call->function == SPECIFY) return AS(int, SPECIFY, void *, Indices *, Indices *)(handle, inputs, outputs);
  if (call->function == BUILD) {
    return AS(int, BUILD, void *, void *, Indices *, Indices *, Indices *)(builder, model, params, inputs, outputs);
  }
  return AS(int, ADD_OPERATION, void *, int, Indices *, Indices *, Indices *)(handle, call->number, params, inputs,
                                                                             outputs);
}

static int make_call(const Call *call, Cursor *cursor, Primitive *primitive) {
  bool on_desc = call->function == SET_DATA_TYPE || call->function == SET_SHAPE || call->function == SET_FORMAT;
  void *handle = call->null_handle ? NULL : on_desc ? desc : model;
  bool has_data = call->function == SET_SHAPE || call->function == SET_TENSOR_DATA;
  void *data = has_data ? take_buffer(cursor, (size_t)call->data_size) : NULL;
  if (call->null_pointer) data = NULL;
  switch (call->function) {
    case CONSTRUCT: return (model = AS(void *, CONSTRUCT, void)()) ? 0 : NO_HANDLE;
    case CREATE_DESC: return (desc = AS(void *, CREATE_DESC, void)()) ? 0 : NO_HANDLE;
    case CREATE_BUILDER: return (builder = AS(void *, CREATE_BUILDER, int)(call->number)) ? 0 : NO_HANDLE;
    case SET_DATA_TYPE:
    case SET_FORMAT: return AS(int, call->function, void *, int)(handle, call->number);
    case SET_SHAPE: return AS(int, SET_SHAPE, void *, void *, size_t)(handle, data, (size_t)call->number);
    case ADD_TENSOR: return AS(int, ADD_TENSOR, void *, void *)(handle, call->null_pointer ? NULL : desc);
    case SET_TENSOR_TYPE: return AS(int, SET_TENSOR_TYPE, void *, uint32_t, int)(handle, call->tensor, call->number);
    case SET_TENSOR_DATA:
      return AS(int, SET_TENSOR_DATA, void *, uint32_t, void *, size_t)(handle, call->tensor, data,
                                                                        (size_t)call->number);
    case FINISH: return AS(int, FINISH, void *)(handle);
    case GET_PRIMITIVE: return AS(int, GET_PRIMITIVE, void *, Primitive *)(builder, primitive);
    default: return call_with_operands(call, handle, cursor);
  }
}

/* `names` holds one C string after another. */
static void read_fields(const char *names, const char *end) {
  if (names == end) return;
  Field *field = guarded_buffer(sizeof *field, 0);
  for (; names < end; names += strlen(names) + 1) {
    memset(field, 0, sizeof *field);
    begin(GET_FIELD);
    emit_int(AS(int, GET_FIELD, void *, const char *, Field *)(builder, names, field));
    emit(field, sizeof *field);
  }
}

/* A refusal ends the sequence, unless it is a step's. */
static void run_sequence(Cursor cursor, Cursor end) {
  Primitive *primitive = guarded_buffer(sizeof *primitive, 0);
  while (cursor < end) {
    Call call;
    memcpy(&call, take(&cursor, sizeof call), sizeof call);
    if (call.function == CREATE_DESC) destroy(DESTROY_DESC, &desc);
    *primitive = (Primitive){.format = -1};
    begin(call.function);
    int code = make_call(&call, &cursor, primitive);
    emit_int(code);
    if (call.function == GET_PRIMITIVE) {
      const char *names = take(&cursor, (size_t)call.data_size);
      if (code) emit(primitive, sizeof *primitive);
      if (code) read_fields(names, names + call.data_size);
    }
    if (code && call.function != BUILD && call.function != GET_PRIMITIVE) break;
  }
  destroy(DESTROY_BUILDER, &builder);
  destroy(DESTROY_DESC, &desc);
  destroy(DESTROY, &model);
  if (!release_buffers()) end_call(STRAYED, 0, NULL);
}

/* A case of no sequences asks for the names of the functions that are missing. */
bool nnrt_job(Cursor cursor, enum Phase phase) {
  if (phase != PHASE_FRESH) return false;
  int32_t sequences = take_int(&cursor);
  if (!functions[CONSTRUCT]) {
    /* Dependencies count: NNRt keeps the descriptor functions in a second library. */
    for (int index = 0; index < FUNCTION_COUNT; index++) functions[index] = dlsym(library.handle, NAMES[index]);
  }
  for (int index = 0; !sequences && index < FUNCTION_COUNT; index++) {
    if (functions[index]) continue;
    emit(NAMES[index], strlen(NAMES[index]));
    emit(" ", 1);
  }
  while (sequences--) {
    size_t size = (size_t)take_int(&cursor);
    Cursor start = take(&cursor, size);
    run_sequence(start, cursor);
  }
  return true;
}
