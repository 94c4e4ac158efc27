/* What tasks.pyx needs to know of OpenMP and of the system's threads. */

#ifdef _OPENMP
#include <omp.h>
#define HAS_OPENMP 1
#define seconds_now() omp_get_wtime()
#else
#define HAS_OPENMP 0
#define seconds_now() 0.0
#endif

/* The time for which the calling thread has had a core, or else 0. */
#if defined(_OPENMP) && !defined(_WIN32)
#include <time.h>

static double seconds_worked(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}
#else
#define seconds_worked() 0.0
#endif

/* Adds to a counter that threads share, and returns what it was. */
#ifdef _MSC_VER
#include <intrin.h>
#define add_shared(counter, amount) _InterlockedExchangeAdd64(counter, amount)
#else
#define add_shared(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED)
#endif

/* Where OpenMP binds threads to places, the teams of callers that overlap would all get the same
   few. So a thread may use every allowed core while it works for us, and then has its own again. */
#if defined(_OPENMP) && defined(__linux__)
#include <sched.h>

typedef struct {
    int is_saved;
    cpu_set_t cores;
} Affinity;

static cpu_set_t allowed_cores;
#define allow_core(core) CPU_SET(core, &allowed_cores)

static Affinity unpinned(void) {
    Affinity own = {0};
    own.is_saved = omp_get_proc_bind() != omp_proc_bind_false
                   && !sched_getaffinity(0, sizeof own.cores, &own.cores);
    if (own.is_saved) sched_setaffinity(0, sizeof allowed_cores, &allowed_cores);
    return own;
}

static void pin_again(const Affinity* own) {
    if (own->is_saved) sched_setaffinity(0, sizeof own->cores, &own->cores);
}
#else
typedef int Affinity;
#define allow_core(core) ((void)(core))
#define unpinned() 0
#define pin_again(own) ((void)(own))
#endif

/* libgomp keeps a thread's workers for its next loop. A forked child has none of them, and would
   wait for them for ever, so they are dismissed before a fork. If the fork came before this module
   was loaded, the child's first thread may have lost its team. Its loops are then nested in a team
   of one, for libgomp starts new workers for a nested loop and leaves the kept ones alone.
   Other runtimes see to forks themselves. */
#if defined(_OPENMP) && defined(_LIBGOMP_OMP_LOCK_DEFINED) && __GNUC__ >= 9
#define dismiss_workers() omp_pause_resource_all(omp_pause_soft)
#else
#define dismiss_workers() ((void)0)
#endif

#if defined(_OPENMP) && defined(_LIBGOMP_OMP_LOCK_DEFINED) && defined(__linux__)
#include <sys/syscall.h>
#include <unistd.h>
#define has_lost_team() (first_thread_lost_team && syscall(SYS_gettid) == getpid())
#else
#define has_lost_team() 0
#endif

#if defined(_OPENMP) && !defined(_WIN32)
#include <pthread.h>

/* The size of the calling thread's last team, whose workers wait for its next loop. */
static _Thread_local int kept_team = 1;
static int first_thread_lost_team;

static void end_team(void) {
    kept_team = 1;
    if (!has_lost_team()) dismiss_workers();
}

static void watch_forks(int may_have_lost_team) {
    first_thread_lost_team = may_have_lost_team;
    pthread_atfork(end_team, NULL, NULL);
}
#else
static int kept_team = 1;
#define end_team() ((void)0)
#define watch_forks(may_have_lost_team) ((void)(may_have_lost_team))
#endif

#ifdef KMP_VERSION_MAJOR /* LLVM's runtime, libomp */
#include <stdlib.h>

/* Idle workers would spin for 200 ms. The setting is the calling thread's alone. */
static void shorten_spin(void) {
    if (!getenv("KMP_BLOCKTIME") && !getenv("OMP_WAIT_POLICY") && kmp_get_blocktime() > 1)
        kmp_set_blocktime(1);
}
#else
#define shorten_spin() ((void)0) /* _runtime/openmp.py does, as libgomp loads */
#endif
