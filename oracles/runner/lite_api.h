/* Lite's public C++ interface, as C calls it. Every build has it, while the wheels lack the C interface. */
#ifndef NNCONFORM_LITE_API_H
#define NNCONFORM_LITE_API_H

#include "runner.h"

/* std::vector. */
typedef struct {
  void *begin, *end, *capacity;
} Vector;

/* std::shared_ptr, and the classes that hold only one: MSTensor, Status, Model and Context. */
typedef struct {
  void *object, *counts;
} Handle;

/* C++ returns those through memory. C does so only for a struct of more than two words. */
typedef struct {
  Handle handle;
  void *padding;
} Status;

/* Room for an object that the library constructs, or for an empty std::function. */
typedef struct {
  void *words[16];
} Object;

typedef struct {
  void (*new_context)(Object *);
  void (*set_threads)(Object *, int32_t);
  Vector *(*devices)(Object *);
  void (*new_device)(Object *);
  char *cpu_vtable;
  void (*new_model)(Object *);
  void (*delete_model)(Object *);
  Status (*build)(Object *, const void *bytes, size_t, uint32_t model_type, const Handle *context);
  Vector (*inputs)(Object *);
  Vector (*outputs)(Object *);
  Status (*resize)(Object *, const Vector *inputs, const Vector *shapes);
  Status (*predict)(Object *, const Vector *inputs, Vector *outputs, const Object *before, const Object *after);
  uint32_t (*status_code)(const Status *);
  const Vector *(*shape)(const Handle *);
  int32_t (*dtype)(const Handle *);
  size_t (*size)(const Handle *);
  void *(*data)(Handle *);
  void (*delete_tensor)(Handle *);
} LiteApi;

extern LiteApi lite;

#define LENGTH(type, vector) ((size_t)((type *)(vector)->end - (type *)(vector)->begin))

/* Returns what the library lacks, or NULL. */
const char *find_lite_api(void);
const Handle *cpu_context(int32_t threads);
void delete_tensors(Vector *tensors);

/* lite_threads.c */
enum Schedule { BY_THE_POOL, IN_ORDER, IN_TURNS };
void schedule_tasks(enum Schedule how);
bool had_several_tasks(void);
void note_output(const char *data);

#endif
