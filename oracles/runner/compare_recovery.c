/* Lets a child go on after a fault, which is much faster than a new one, but only if the library is as it was.
 *
 * Its statics, and those of what it links, are kept read-only, so that the first write to them is seen. */
#include "compare.h"

#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 256 };

typedef struct {
  uintptr_t start, end;
  bool writable;
} Segment;

sigjmp_buf *volatile recovery_point;
volatile bool statics_changed;
static Segment segments[MOST_SEGMENTS];
static int segment_count;
static volatile bool is_watching;

/* The loader lists objects in the order in which it loaded them. */
static int note_segments(struct dl_phdr_info *object, size_t size, void *reached_library) {
  (void)size;
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
  for (int index = 0; index < object->dlpi_phnum && segment_count < MOST_SEGMENTS; index++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
    uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type != PT_LOAD) continue;
    *(bool *)reached_library |= (char *)start >= library.base && (char *)start < library.end;
    if (!*(bool *)reached_library) continue;
    bool writable = (segment->p_flags & (PF_W | PF_X)) == PF_W;
    segments[segment_count++] = (Segment){start / page * page, start + segment->p_memsz, writable};
  }
  return 0;
}

static const Segment *segment_at(const void *address) {
  for (int index = 0; index < segment_count; index++) {
    if ((uintptr_t)address >= segments[index].start && (uintptr_t)address < segments[index].end) return &segments[index];
  }
  return NULL;
}

void watch_statics(bool watched) {
  for (int index = 0; index < segment_count && watched != is_watching; index++) {
    const Segment *each = &segments[index];
    if (each->writable) mprotect((void *)each->start, each->end - each->start, watched ? PROT_READ : PROT_READ | PROT_WRITE);
  }
  is_watching = watched;
  statics_changed = !watched;
}

static void on_fault(int signal, siginfo_t *info, void *context) {
  const Segment *accessed = signal == SIGSEGV ? segment_at(info->si_addr) : NULL;
  if (is_watching && accessed && accessed->writable) return watch_statics(false);
  /* Elsewhere, the fault may have left libc's heap or a lock half changed. */
  if (recovery_point && !statics_changed && segment_at(faulting_instruction(context))) siglongjmp(*recovery_point, signal);
  end_call(CRASHED, signal, NULL);
}

void prepare_recovery(void) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  struct sigaction fault = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  bool reached_library = false;
  dl_iterate_phdr(note_segments, &reached_library);
  for (size_t index = 0; index < sizeof signals / sizeof *signals; index++) sigaction(signals[index], &fault, NULL);
}
