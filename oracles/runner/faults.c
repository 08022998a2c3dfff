/* Turns signals, hangs and ASan errors into the ending of the current call. */
#include "runner.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TICK_MS = 25, NULL_PAGE = 65536, MAX_FRAMES = 12, HEAP_CAP = 1 << 30 };

static const char *(*asan_description)(void);

void add_report(const char *check, const char *file, int line, int32_t offset) {
  int32_t *count = &shared->current.reports;
  for (int index = 0; index < *count; index++) {
    if (!strcmp(shared->reports[index].check, check)) return;
  }
  if (*count == MAX_REPORTS) return;
  Report *report = &shared->reports[(*count)++];
  size_t length = strlen(file), room = sizeof report->file - 1;
  *report = (Report){.line = line, .offset = offset};
  strncpy(report->check, check, sizeof report->check - 1);
  strncpy(report->file, file + (length > room ? length - room : 0), room);
}

/* exit() writes gcov's counters, but can hang in a library that started a thread. */
void end_child(void) {
  if (batch.flags & WRITE_COVERAGE) exit(0);
  _exit(0);
}

static void note_ending(enum Ending ending, int code, const char *check) {
  shared->current.ending = ending;
  shared->current.code = code;
  if (!check) return;
  void *frames[MAX_FRAMES];
  int32_t offset = 0;
  int depth = backtrace(frames, MAX_FRAMES);
  for (int frame = 0; frame < depth && !offset; frame++) offset = offset_in_library(frames[frame]);
  add_report(check, "", 0, offset ? offset - 1 : 0); /* a return address lies just after its call */
}

void end_call(enum Ending ending, int code, const char *check) {
  note_ending(ending, code, check);
  end_child();
}

const void *faulting_instruction(const ucontext_t *context) {
#ifdef __aarch64__
  return (const void *)context->uc_mcontext.pc;
#else
  return (const void *)context->uc_mcontext.gregs[REG_RIP];
#endif
}

static void on_fault(int signal, siginfo_t *info, void *context) {
  if (shared->current.ending != RETURNED) _exit(0); /* the stack was too damaged to unwind */
  bool access = signal == SIGSEGV || signal == SIGBUS;
  bool wild = info->si_code == SI_KERNEL || (info->si_code > 0 && (uintptr_t)info->si_addr >= NULL_PAGE);
  enum Ending ending = access && wild ? STRAYED : CRASHED;
  int32_t offset = offset_in_library(faulting_instruction(context));
  if (!offset) end_call(ending, signal, "");
  note_ending(ending, signal, NULL);
  add_report("", "", 0, offset);
  end_child(); /* the library's statics may be half changed, and the next case would be blamed */
}

static void on_tick(int signal) {
  static uint32_t calls;
  static int spent_ms;
  (void)signal;
  spent_ms = shared->calls == calls ? spent_ms + TICK_MS : 0;
  calls = shared->calls;
  if (spent_ms < batch.hang_ms) return;
  if (shared->current.ending == RETURNED && !shared->finished) shared->current.ending = HUNG;
  _exit(0);
}

/* Two processes would answer the same case. */
static void on_fork(void) { end_call(CRASHED, SIGCHLD, ""); }

/* These two replace libc's and ASan's own, which would print a slow report and abort. */
__attribute__((noreturn)) void __stack_chk_fail(void) { end_call(STRAYED, 0, NULL); }

void __asan_on_error(void) { end_call(STRAYED, 0, asan_description()); }

void prepare_fault_handling(void) {
  void *frame;
  backtrace(&frame, 1); /* loads the unwinder now, not in a signal handler */
  asan_description = (const char *(*)(void))dlsym(RTLD_DEFAULT, "__asan_get_report_description");
}

/* Only this thread gets the ticks, since only it has a stack for signals. On another thread's stack a tick would
 * overwrite the registers that Lite 2.0.0's Arm assembly keeps below the stack pointer. */
static void start_ticking(void) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
  struct timespec period = {.tv_nsec = TICK_MS * 1000000};
  timer_t timer;
  event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
  if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer)) abort();
  timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
}

void watch_for_faults(void) {
  static char stack[1 << 17];
  static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  struct sigaction fault = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  struct sigaction tick = {.sa_handler = on_tick, .sa_flags = SA_ONSTACK | SA_RESTART};
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  for (size_t index = 0; index < sizeof signals / sizeof *signals; index++) sigaction(signals[index], &fault, NULL);
  pthread_atfork(on_fork, NULL, NULL);
  sigaction(SIGPROF, &tick, NULL);
  start_ticking();
  /* ASan reserves terabytes, and has its own cap on allocations. */
  if (asan_description || batch.flags & LARGE_HEAP) return;
  setrlimit(RLIMIT_DATA, &(struct rlimit){HEAP_CAP, HEAP_CAP});
}
