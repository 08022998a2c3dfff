/* Whether NNACL may use its AVX-512 code. A baseline has to hold on every host, so a case first runs without it. */
#include "runner.h"

#include <dlfcn.h>

Avx512Use avx512_use;

static bool library_has_it_on(void) {
  static bool (*own)(void);
  if (!own) own = (bool (*)(void))dlsym(library.handle, "X86_Avx512_Support");
  return own && own();
}

/* NNACL asks this before each AVX-512 loop. It stands in for the library's own function. */
bool X86_Avx512_Support(void) {
  avx512_use.was_asked_for = true;
  return !avx512_use.is_withheld && library_has_it_on();
}

/* Lite makes this call when it builds a model. Nothing but a new process undoes it. */
enum Avx512 switch_avx512_on(void) {
  static enum Avx512 state;
  if (state) return state;
  int (*detect)(void) = (int (*)(void))dlsym(library.handle, "IntelX86CpuInfoInit");
  if (!detect || !dlsym(library.handle, "X86_Avx512_Support")) return NO_SWITCH;
  detect();
  return state = library_has_it_on() ? SWITCHED_ON : STAYS_OFF;
}
