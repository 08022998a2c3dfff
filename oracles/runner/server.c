/* The fork server: reads a batch, forks until every case has an answer, writes the answers. */
#include "compare.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_MS = 100, BLOCKED_FACTOR = 20, DEADLOCKED_MS = 10000 };

Shared *shared;
Batch batch;
static int requests, replies, child_ended[2];
static Cursor *cases;

static bool (*const JOBS[])(Cursor, enum Phase) = {
    [JOB_LOOKUP] = lookup_job, [JOB_INFER] = infer_job, [JOB_NNRT] = nnrt_job,
    [JOB_KERNEL] = kernel_job, [JOB_KERNEL_TYPES] = kernel_types_job,
    [JOB_LITE] = lite_job, [JOB_LITE_INTERFACE] = lite_interface_job, [JOB_COMPARE] = compare_job};

static void transfer(bool reading, void *bytes, size_t size) {
  for (char *at = bytes; size;) {
    ssize_t moved = reading ? read(requests, at, size) : write(replies, at, size);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) _exit(0); /* the client has gone */
    at += moved;
    size -= (size_t)moved;
  }
}

static uint8_t *receive(void) {
  static uint8_t *message;
  uint32_t size;
  transfer(true, &size, sizeof size);
  message = realloc(message, (size_t)size + 1);
  if (!message) _exit(1);
  transfer(true, message, size);
  message[size] = 0;
  return message;
}

static void reply(int32_t done, const void *bytes, size_t size) {
  int32_t header[] = {done, (int32_t)size};
  transfer(false, header, sizeof header);
  transfer(false, (void *)bytes, size);
}

void emit(const void *bytes, size_t size) {
  Record *record = &shared->current;
  if (record->payload_size + size > MAX_PAYLOAD) end_call(STRAYED, 0, "");
  memcpy(shared->answers + shared->used + sizeof *record + record->payload_size, bytes, size);
  record->payload_size += (int32_t)size;
}

static void keep_record(void) {
  const Record *record = &shared->current;
  uint8_t *at = shared->answers + shared->used;
  size_t reports_size = (size_t)record->reports * sizeof(Report);
  memcpy(at, record, sizeof *record);
  memcpy(at + sizeof *record + record->payload_size, shared->reports, reports_size);
  shared->used += sizeof *record + (size_t)record->payload_size + reports_size;
}

static bool repeats(size_t earlier) {
  const Record *record = &shared->current;
  Record first;
  memcpy(&first, shared->answers + earlier, sizeof first);
  return first.code == record->code && first.payload_size == record->payload_size &&
         !memcmp(shared->answers + earlier + sizeof first, shared->answers + shared->used + sizeof first,
                 (size_t)first.payload_size);
}

static void advance(bool skip_case) {
  Record *record = &shared->current;
  bool next = skip_case || record->phase + 1 == PHASE_COUNT;
  *record = (Record){.index = record->index + next, .phase = next ? PHASE_FRESH : record->phase + 1};
  shared->in_earlier_call = false;
}

static void keep_fault(void) {
  Record *record = &shared->current;
  if (batch.job == JOB_LOOKUP || batch.job == JOB_INFER) record->payload_size = 0; /* the others show which call died */
  if (!shared->in_earlier_call) keep_record();
  advance(record->ending == HUNG || record->phase == PHASE_FRESH);
}

static bool has_room(void) {
  return shared->current.phase != PHASE_FRESH || shared->used < ANSWER_SPACE - (PHASE_COUNT * MAX_PAYLOAD + 65536);
}

static void run_cases(void) {
  const Record *record = &shared->current;
  size_t fresh = SIZE_MAX; /* a child may start in a later phase of a case */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0); /* so that whatever the library starts can be ended with it */
  madvise(shared, sizeof *shared, MADV_DONTFORK);
  signal(SIGCHLD, SIG_DFL);
  close(requests);
  close(replies);
  watch_for_faults();
  while (record->index < batch.count && has_room()) {
    shared->calls++;
    if (record->phase == PHASE_FRESH) fresh = shared->used;
    bool ran = JOBS[batch.job](cases[record->index], record->phase);
    if (ran && !(record->phase == PHASE_POISONED && fresh != SIZE_MAX && repeats(fresh))) keep_record();
    if (record->phase + 1 == PHASE_COUNT) end_case_trace(record->index);
    advance(false);
  }
  shared->finished = true;
  end_child();
}

static void on_child_ended(int signal) {
  if (write(child_ended[1], &signal, 1) < 0) _exit(1);
}

/* In nanoseconds, or -1 if it cannot be read. */
static int64_t cpu_time_of(pid_t child) {
  clockid_t clock;
  struct timespec now;
  if (clock_getcpuclockid(child, &clock) || clock_gettime(clock, &now)) return -1;
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The child's own watchdog counts CPU time, so a child that blocks is ended from here. */
static int wait_for(pid_t child) {
  struct pollfd watched[] = {{.fd = child_ended[0], .events = POLLIN}, {.fd = requests}};
  uint32_t calls = shared->calls;
  int64_t cpu_time = 0;
  int idle_ms = 0, still_ms = 0, status = 0;
  char notices[64];
  while (waitpid(child, &status, WNOHANG) == 0) {
    int ready = poll(watched, 2, POLL_MS);
    if (ready > 0 && watched[1].revents) {
      kill(-child, SIGKILL);
      _exit(0); /* the client has gone */
    }
    if (ready > 0 && read(child_ended[0], notices, sizeof notices) < 0) _exit(1);
    idle_ms = shared->calls == calls ? idle_ms + POLL_MS * !ready : 0;
    calls = shared->calls;
    int64_t cpu_time_now = idle_ms ? cpu_time_of(child) : -1;
    still_ms = cpu_time_now == cpu_time && cpu_time >= 0 ? still_ms + POLL_MS * !ready : 0;
    cpu_time = cpu_time_now;
    if (idle_ms > (int64_t)BLOCKED_FACTOR * batch.hang_ms || still_ms > DEADLOCKED_MS) {
      shared->current.ending = HUNG;
      kill(child, SIGKILL);
    }
  }
  kill(-child, SIGKILL);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/* Stops after a hang, so that the client can decide whether to spend more time on this batch. */
static void run_batch(void) {
  Record *record = &shared->current;
  bool hung = false;
  *record = (Record){0};
  shared->used = 0;
  begin_trace();
  if (batch.job == JOB_COMPARE) begin_comparison();
  shared->finished = shared->in_earlier_call = false;
  while (record->index < batch.count && !shared->finished && !hung) {
    pid_t child = fork();
    if (child < 0) _exit(1);
    if (child == 0) run_cases();
    int signal = wait_for(child);
    if (shared->finished) break;
    if (record->ending == RETURNED) {
      record->ending = CRASHED;
      record->code = signal;
    }
    if (batch.job == JOB_COMPARE && resume_comparison()) continue;
    hung = record->ending == HUNG;
    keep_fault();
  }
  reply(record->index, shared->answers, shared->used);
  if (batch.flags & TRACE) {
    size_t size;
    const void *novel = novel_cases(&size);
    reply(record->index, novel, size);
  }
}

int main(int argc, char **argv) {
  /* The library may print, or read stdin; neither may touch the byte stream. */
  int nowhere = open("/dev/null", O_RDWR);
  requests = dup(STDIN_FILENO);
  replies = dup(STDOUT_FILENO);
  dup2(nowhere, STDIN_FILENO);
  dup2(nowhere, STDOUT_FILENO);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (shared == MAP_FAILED) return 1;
  reserve_buffers(!(argc > 1 && !strcmp(argv[1], "--near-guards")));
  prepare_fault_handling();

  const char *error = open_library((const char *)receive());
  reply(!error, error, error ? strlen(error) : 0);
  if (error) _exit(0);
  dup2(nowhere, STDERR_FILENO);
  if (pipe(child_ended)) return 1;
  signal(SIGCHLD, on_child_ended);

  for (;;) {
    Cursor cursor = receive();
    memcpy(&batch, take(&cursor, sizeof batch), sizeof batch);
    cases = realloc(cases, ((size_t)batch.count + 1) * sizeof *cases);
    if (!cases) _exit(1);
    for (int index = 0; index < batch.count; index++) {
      int32_t size = take_int(&cursor);
      cases[index] = take(&cursor, (size_t)size);
    }
    run_batch();
  }
}
