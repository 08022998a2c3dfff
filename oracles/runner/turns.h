/* Runs a kernel's tasks on threads that take turns, and changes turns where a race does harm.
 *
 * Memory is made read-only, so that each task stops at its first write to it. When all have stopped, they go on.
 * Any thread pool may run tasks in that order, so a wrong result proves a race. And the order is the same each time.
 *
 * Reproducers hold this file too, so it is in the part of C that is also C++. */
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A kernel's state is its struct and the library's variables. Its other blocks are scratch memory. */
enum { STATE = 1, SCRATCH_MEMORY = 2, OUTPUT_MEMORY = 4 };
enum { AT_ONCE = 8, WRITES_IN_STEP = 4, STACK_BYTES = 8 << 20, SIGNAL_STACK_BYTES = 1 << 17, TRAP_FLAG = 0x100 };
enum { LOOK_NS = 2000000, LONGEST_TURN = CLOCKS_PER_SEC / 100 };

typedef void Visit(char *pages, size_t size, int kind);
/* For the outputs' blocks, and for those that the kernel had before the launch. */
static void visit_blocks(Visit *visit);

typedef struct {
  sem_t go, paused;
  long thread;
  int id, code, stopped_at;
  bool is_running, is_done, takes_one_step;
  char signal_stack[SIGNAL_STACK_BYTES];
} Worker;

static Worker workers[AT_ONCE];
static __thread Worker *this_worker;
static int (*current_task)(void *data, int id, float lowest_share, float highest_share);
static void *task_data;
static int worker_count, watched, changing;
static char *statics, *statics_end;
static struct sigaction usual_fault, usual_trap;
static __thread const char *sought;
static __thread int kind_found;
#ifdef __x86_64__
/* Lite's own threads flush subnormals, and one of them is the caller. */
static unsigned callers_float_mode;
#endif

static int kind_of_own(const char *pages, size_t size) {
  return (size_t)((char *)task_data - pages) < size ? STATE : SCRATCH_MEMORY;
}

static void visit_memory(Visit *visit) {
  visit_blocks(visit);
  if (statics < statics_end) visit(statics, (size_t)(statics_end - statics), STATE);
}

static void protect(char *pages, size_t size, int kind) {
  if (kind & changing) mprotect(pages, size, kind & watched ? PROT_READ : PROT_READ | PROT_WRITE);
}

static void watch_writes(int kinds) {
  changing = watched ^ kinds;
  watched = kinds;
  if (changing) visit_memory(protect);
}

static void match(char *pages, size_t size, int kind) {
  if (sought >= pages && sought < pages + size) kind_found = kind;
}

static void pause_worker(void) {
  sem_post(&this_worker->paused);
  while (sem_wait(&this_worker->go)) continue;
}

static void on_stop(int number, siginfo_t *info, void *context) {
  sought = (const char *)info->si_addr;
  kind_found = 0;
  if (number == SIGSEGV) visit_memory(match);
  if (number == SIGSEGV ? !kind_found : !(this_worker && this_worker->takes_one_step)) { /* a real fault */
    sigaction(number, number == SIGSEGV ? &usual_fault : &usual_trap, NULL);
    if (number == SIGTRAP) raise(number);
    return;
  }
  if (!this_worker) return;
  this_worker->stopped_at = kind_found;
  pause_worker();
#ifdef __x86_64__
  greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
  *flags = this_worker->takes_one_step ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
#else
  (void)context;
#endif
}

static void *work(void *worker) {
  this_worker = (Worker *)worker;
  this_worker->thread = syscall(SYS_gettid);
  /* Some of the Arm assembly keeps registers below the stack pointer, where a signal would overwrite them. */
  stack_t stack = {this_worker->signal_stack, 0, SIGNAL_STACK_BYTES};
  sigaltstack(&stack, NULL);
  for (;;) {
    pause_worker();
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(callers_float_mode);
#endif
    this_worker->code = current_task(task_data, this_worker->id, 0, 1);
    this_worker->is_done = true;
  }
  return NULL;
}

static bool is_asleep(const Worker *worker) {
  char text[128];
  snprintf(text, sizeof text, "/proc/self/task/%ld/stat", worker->thread);
  int file = open(text, O_RDONLY);
  memset(text, 0, sizeof text);
  bool sleeps = read(file, text, sizeof text - 1) > 0 && strstr(text, ") S ");
  close(file);
  return sleeps;
}

/* False for one that sleeps or spins: it may be waiting for a lock that a stopped task holds. */
static bool pauses(Worker *worker) {
  for (clock_t since = 0;;) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + LOOK_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + LOOK_NS) % 1000000000;
    if (!sem_timedwait(&worker->paused, &until)) return true;
    if (!since) since = clock();
    if (is_asleep(worker) || clock() - since > LONGEST_TURN) return !sem_trywait(&worker->paused);
  }
}

static bool has_ended(const Worker *worker) { return !worker->is_running && worker->is_done; }

static bool is_stopped_at(const Worker *worker, int kinds) {
  return !worker->is_running && !worker->is_done && worker->stopped_at & kinds;
}

static void give_turn(Worker *worker, bool one_step) {
  if (!worker->is_running) {
    worker->takes_one_step = one_step;
    sem_post(&worker->go);
  }
  worker->is_running = !pauses(worker);
}

/* Each task runs until it is about to write to memory of these kinds. Returns whether any is left. */
static bool run_until_writes(int kinds) {
  bool is_any_left = false;
  for (Worker *worker = workers; worker < workers + worker_count; worker++) {
    if (!has_ended(worker) && !is_stopped_at(worker, kinds)) {
      watch_writes(kinds);
      give_turn(worker, false);
    }
    is_any_left |= !has_ended(worker);
  }
  return is_any_left;
}

/* The tasks make their next writes to memory of these kinds side by side. Only x86 can stop after one. */
static void write_in_step(int kinds, int also_watched) {
  for (int round = 0; round < WRITES_IN_STEP && run_until_writes(kinds | also_watched); round++) {
    bool has_stepped = false;
#ifdef __x86_64__
    for (Worker *worker = workers; worker < workers + worker_count; worker++) {
      if (!is_stopped_at(worker, kinds)) continue;
      watch_writes(0);
      give_turn(worker, true);
      has_stepped = true;
    }
#endif
    if (!has_stepped) return;
  }
}

static void take_turns(void) {
  write_in_step(STATE | SCRATCH_MEMORY, OUTPUT_MEMORY);
  write_in_step(STATE, OUTPUT_MEMORY);
  run_until_writes(OUTPUT_MEMORY); /* Each has filled its scratch memory, and none has used it all. */
  write_in_step(STATE, 0);
  while (run_until_writes(0)) continue;
  watch_writes(0);
}

static int launch_in_turns(int (*task)(void *, int, float, float), void *data, int count) {
  int code = 0;
  if (count == 1 || this_worker) {
    for (int id = 0; id < count; id++) code |= task(data, id, 0, 1);
    return code;
  }
  struct sigaction stop;
  memset(&stop, 0, sizeof stop);
  stop.sa_sigaction = on_stop;
  stop.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &stop, &usual_fault);
  sigaction(SIGTRAP, &stop, &usual_trap);
  current_task = task;
  task_data = data;
#ifdef __x86_64__
  callers_float_mode = __builtin_ia32_stmxcsr();
#endif
  for (int first = 0; first < count; first += AT_ONCE) {
    worker_count = count - first < AT_ONCE ? count - first : AT_ONCE;
    for (int at = 0; at < worker_count; at++) {
      workers[at].id = first + at;
      workers[at].stopped_at = workers[at].is_done = false;
    }
    take_turns();
    for (int at = 0; at < worker_count; at++) code |= workers[at].code;
  }
  sigaction(SIGSEGV, &usual_fault, NULL);
  sigaction(SIGTRAP, &usual_trap, NULL);
  return code;
}

static bool holds(const struct dl_phdr_info *object, const void *address) {
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    if (segment->p_type == PT_LOAD && (size_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) return true;
  }
  return false;
}

/* The library's variables, unless it is linked into this program, whose own must stay writable. */
static int find_statics(struct dl_phdr_info *object, size_t size, void *in_library) {
  (void)size;
  if (!holds(object, in_library) || holds(object, workers)) return 0;
  size_t page = (size_t)sysconf(_SC_PAGESIZE), start = 0, end = 0, read_only_end = 0;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    if (segment->p_type == PT_GNU_RELRO) read_only_end = segment->p_vaddr + segment->p_memsz;
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
    start = segment->p_vaddr;
    end = start + segment->p_memsz;
  }
  statics = (char *)object->dlpi_addr + (start > read_only_end ? start : read_only_end) / page * page;
  statics_end = (char *)object->dlpi_addr + end;
  return 1;
}

/* False if the host allows no more threads. */
static bool start_workers(void *in_library) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  dl_iterate_phdr(find_statics, in_library);
  for (Worker *worker = workers; worker < workers + AT_ONCE; worker++) {
    pthread_t thread;
    sem_init(&worker->go, 0, 0);
    sem_init(&worker->paused, 0, 0);
    if (pthread_create(&thread, &attributes, work, worker)) return false;
    while (sem_wait(&worker->paused)) continue;
  }
  return true;
}
