#include "tests/faults/allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

/* These may be called before a sanitizer is ready. */
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))
#define REPLACEMENT __attribute__((visibility("default"), noinline)) EARLY
#define OPTIONAL __attribute__((weak))

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
typedef int thread_starter(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
OPTIONAL void *__interceptor_malloc(size_t size);
OPTIONAL void *__interceptor_calloc(size_t count, size_t size);
OPTIONAL void *__interceptor_realloc(void *block, size_t size);
OPTIONAL void *__interceptor_memalign(size_t alignment, size_t size);
OPTIONAL void *__interceptor_mmap(void *at, size_t size, int access, int flags, int fd, off_t from);
OPTIONAL thread_starter __interceptor_pthread_create;
extern const char __executable_start[], etext[];
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum {
    OWN_FRAMES = 2, /* must_fail() and the replacement */
    FOREIGN_FRAMES = 4,
    NEAR_FRAMES = 4, /* a library may call an allocator of the program's, as LuaJIT does */
    PAGE = 4096,     /* where a library lies changes from run to run, but only by whole pages */
    MOST_POINTS = 1 << 18,
};

static fault_judge *_Atomic the_judge;
static size_t the_depth;
static atomic_bool all_fail;
static _Thread_local bool may_fail; /* not while judging, nor while a sanitizer starts the thread */

struct walk {
    struct fault_point point;
    size_t steps;
    size_t foreign_count;
};

void fault_set_judge(fault_judge *judge, size_t depth)
{
    the_depth = depth < FAULT_MOST_FRAMES ? depth : FAULT_MOST_FRAMES;
    the_judge = judge;
    may_fail = true;
}

void fault_fail_all(bool fails)
{
    all_fail = fails;
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *user)
{
    struct walk *walk = user;
    struct fault_point *point = &walk->point;
    uintptr_t address = _Unwind_GetIP(context);
    if (++walk->steps <= OWN_FRAMES)
        return _URC_NO_REASON;
    if (address >= (uintptr_t)__executable_start && address < (uintptr_t)etext) {
        address -= (uintptr_t)__executable_start;
        point->frames[point->frame_count++] = address - 1;
    } else if (point->frame_count < NEAR_FRAMES && walk->foreign_count++ < FOREIGN_FRAMES) {
        point->is_foreign = true;
        address %= PAGE;
    } else {
        return _URC_NO_REASON;
    }
    point->id = (point->id ^ address) * 0x9e3779b97f4a7c15;
    point->id ^= point->id >> 29;
    return point->frame_count < the_depth ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static __attribute__((noinline)) EARLY bool must_fail(void)
{
    fault_judge *judge = the_judge;
    if ((!judge && !all_fail) || !may_fail)
        return false;
    bool fails = all_fail;
    if (!fails && judge) {
        int cause = errno;
        struct walk walk = { 0 };
        may_fail = false;
        _Unwind_Backtrace(take_frame, &walk);
        fails = walk.point.frame_count && judge(&walk.point);
        may_fail = true;
        errno = cause;
    }
    if (fails)
        errno = ENOMEM;
    return fails;
}

bool fault_point_is_new(const struct fault_point *point)
{
    static _Atomic uint64_t known[MOST_POINTS];
    for (size_t probe = 0; probe < MOST_POINTS; probe++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&known[(point->id + probe) % MOST_POINTS], &held,
                                           point->id))
            return true;
        if (held == point->id)
            break;
    }
    return false;
}

void fault_point_write(const struct fault_point *point, int fd)
{
    char line[32 + 20 * FAULT_MOST_FRAMES];
    size_t used = (size_t)snprintf(line, sizeof(line), "%llx %d", (unsigned long long)point->id,
                                   point->is_foreign);
    for (size_t i = 0; i < point->frame_count; i++)
        used +=
            (size_t)snprintf(line + used, sizeof(line) - used, " %zx", (size_t)point->frames[i]);
    line[used++] = '\n';
    if (write(fd, line, used) < 0)
        abort();
}

REPLACEMENT void *malloc(size_t size)
{
    if (must_fail())
        return NULL;
    return __interceptor_malloc ? __interceptor_malloc(size) : __libc_malloc(size);
}

REPLACEMENT void *calloc(size_t count, size_t size)
{
    if (must_fail())
        return NULL;
    return __interceptor_calloc ? __interceptor_calloc(count, size) : __libc_calloc(count, size);
}

static EARLY void *resize(void *block, size_t size)
{
    return __interceptor_realloc ? __interceptor_realloc(block, size) : __libc_realloc(block, size);
}

REPLACEMENT void *realloc(void *block, size_t size)
{
    return size && must_fail() ? NULL : resize(block, size);
}

REPLACEMENT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || (total && must_fail()))
        return NULL;
    return resize(block, total);
}

static EARLY void *align(size_t alignment, size_t size)
{
    return __interceptor_memalign ? __interceptor_memalign(alignment, size)
                                  : __libc_memalign(alignment, size);
}

REPLACEMENT void *aligned_alloc(size_t alignment, size_t size)
{
    return must_fail() ? NULL : align(alignment, size);
}

REPLACEMENT int posix_memalign(void **block, size_t alignment, size_t size)
{
    void *taken = must_fail() ? NULL : align(alignment, size);
    if (taken)
        *block = taken;
    return taken ? 0 : ENOMEM;
}

/* The C library's two call malloc, but a sanitizer's do not. */
static char *copy_text(const char *text, size_t length)
{
    char *copy = resize(NULL, length + 1);
    if (copy)
        *(char *)mempcpy(copy, text, length) = '\0';
    return copy;
}

REPLACEMENT char *strdup(const char *text)
{
    return must_fail() ? NULL : copy_text(text, strlen(text));
}

REPLACEMENT char *strndup(const char *text, size_t most)
{
    return must_fail() ? NULL : copy_text(text, strnlen(text, most));
}

/* With 64-bit offsets the headers give mmap the name mmap64, but libraries may use either. */
REPLACEMENT void *mmap(void *at, size_t size, int access, int flags, int fd, off_t from)
{
    if (must_fail())
        return MAP_FAILED;
    if (__interceptor_mmap)
        return __interceptor_mmap(at, size, access, flags, fd, from);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)syscall(SYS_mmap, at, size, access, flags, fd, from);
}

#ifdef __USE_FILE_OFFSET64
void *plain_mmap(void *at, size_t size, int access, int flags, int fd, off_t from) __asm__("mmap");

REPLACEMENT void *plain_mmap(void *at, size_t size, int access, int flags, int fd, off_t from)
{
    return mmap(at, size, access, flags, fd, from);
}
#endif

struct errand {
    void *(*run)(void *);
    void *argument;
};

static void *begin_thread(void *given)
{
    struct errand errand = *(struct errand *)given;
    free(given);
    may_fail = true;
    void *result = errand.run(errand.argument);
    may_fail = false;
    return result;
}

/* A thread needs a stack. */
REPLACEMENT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*run)(void *), void *argument)
{
    if (must_fail())
        return EAGAIN;
    thread_starter *start = __interceptor_pthread_create;
    if (!start)
        start = (thread_starter *)dlsym(RTLD_NEXT, "pthread_create");
    struct errand *errand = resize(NULL, sizeof(*errand));
    if (!errand)
        return EAGAIN;
    *errand = (struct errand){ run, argument };
    bool could_fail = may_fail;
    may_fail = false;
    int cause = start(thread, attributes, begin_thread, errand);
    may_fail = could_fail;
    if (cause)
        free(errand);
    return cause;
}
