/* Drives the converter in libmindspore_converter.so, for releases that ship no converter_lite.
 *
 * Usage: nnconform-convert LIBRARY, in a folder of its own. Each line of standard input holds a framework's number, limits on
 * CPU time and on waiting, and a file's name. The answer is the wait status, beside converted.ms and converter.log.
 * Loading takes longer than converting a small model, so the library is loaded once and each conversion gets a fork.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MINDIR_LITE = 4, POISON = 0x7B };

void *__libc_malloc(size_t);

/* The converter reads some float16 constants as float32. What lies behind them changes from one process to the next, and
 * so would the answer. With a fixed poison there, such a read always shows. */
void *malloc(size_t size) {
  if (size >= sizeof(float)) return __libc_malloc(size);
  void *block = __libc_malloc(sizeof(float));
  return block ? memset(block, POISON, sizeof(float)) : NULL;
}

/* std::vector<char>. */
typedef struct {
  const char *begin, *end, *capacity;
} Chars;

/* Large enough that C returns it through memory, as C++ does. */
typedef struct {
  void *words[3];
} Status;

static void (*construct)(void *, int, const Chars *, const Chars *, const Chars *);
static void (*set_save_type)(void *, int);
static Status (*convert)(void *);
static int (*status_code)(const Status *);

static void *need(void *found) {
  if (!found) {
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
  }
  return found;
}

static Chars chars(const char *text) { return (Chars){text, text + strlen(text), text + strlen(text)}; }

static int convert_file(int framework, const char *name) {
  int log = open("converter.log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  void *converter[8] = {0};
  Chars source = chars(name), target = chars("converted"), weights = chars("");
  construct(converter, framework, &source, &target, &weights);
  set_save_type(converter, MINDIR_LITE);
  Status status = convert(converter);
  fflush(NULL);
  return status_code(&status) != 0;
}

int main(int count, char **arguments) {
  if (count != 2) return 1;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  FILE *answers = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  void *library = need(dlopen(arguments[1], RTLD_LAZY | RTLD_GLOBAL));
  construct = need(dlsym(library, "_ZN9mindspore9ConverterC1ENS_9converter7FmkTypeERKSt6vectorIcSaIcEES7_S7_"));
  set_save_type = need(dlsym(library, "_ZN9mindspore9Converter11SetSaveTypeENS_9ModelTypeE"));
  convert = need(dlsym(library, "_ZN9mindspore9Converter7ConvertEv"));
  status_code = need(dlsym(library, "_ZNK9mindspore6Status10StatusCodeEv"));

  int framework, status;
  unsigned seconds, wait_seconds;
  char name[64];
  while (scanf("%d %u %u %63s", &framework, &seconds, &wait_seconds, name) == 4) {
    pid_t child = fork();
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 5});
      alarm(wait_seconds);
      _exit(convert_file(framework, name));
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
    fprintf(answers, "%d\n", status);
    fflush(answers);
  }
  _exit(0);
}
