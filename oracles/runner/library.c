/* Loads the library under test and finds the functions that it defines itself. */
#include "runner.h"

#include <dlfcn.h>
#include <link.h>

Library library;

static int measure(struct dl_phdr_info *object, size_t size, void *wanted) {
  (void)size;
  if (object->dlpi_addr != ((struct link_map *)wanted)->l_addr) return 0;
  for (int index = 0; index < object->dlpi_phnum; index++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
    char *end = (char *)(object->dlpi_addr + segment->p_vaddr + segment->p_memsz);
    if (segment->p_type == PT_LOAD && end > library.end) library.end = end;
  }
  return 1;
}

const char *open_library(const char *path) {
  struct link_map *map;
  Dl_info info;
  library.handle = dlopen(path, RTLD_NOW);
  if (!library.handle || dlinfo(library.handle, RTLD_DI_LINKMAP, &map)) return dlerror();
  if (!dladdr(map->l_ld, &info)) return "the loader cannot place it in memory";
  library.base = info.dli_fbase;
  dl_iterate_phdr(measure, map);
  return NULL;
}

/* 0 for an address elsewhere: dlsym also finds what the library's dependencies export. */
int32_t offset_in_library(const void *address) {
  const char *at = address;
  return at >= library.base && at < library.end ? (int32_t)(at - library.base) : 0;
}

/* Finds a function by name or, without a name, by operator type. Its code is the function's offset:
 * 0 if it lies in another library, and -1 if there is none. Its payload is the function's name. */
bool lookup_job(Cursor cursor, enum Phase phase) {
  if (phase != PHASE_FRESH) return false;
  int32_t type = take_int(&cursor);
  const char *name = (const char *)cursor;
  void *function = dlsym(library.handle, *name ? name : "GetInferFunc");
  if (!*name && offset_in_library(function)) function = ((void *(*)(int))function)(type);
  Dl_info info;
  shared->current.code = offset_in_library(function);
  if (shared->current.code && dladdr(function, &info) && info.dli_saddr == function) {
    emit(info.dli_sname, strlen(info.dli_sname));
  }
  if (!function) shared->current.code = -1;
  return true;
}
