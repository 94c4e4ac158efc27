/* The parallel loop, and what tasks.pyx needs to know of OpenMP and of the system's threads. */

#ifdef _OPENMP
#include <omp.h>
#define HAS_OPENMP 1
#define seconds_now() omp_get_wtime()
#else
#define HAS_OPENMP 0
#define seconds_now() 0.0
#define omp_get_thread_num() 0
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
#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The calling thread's last team, whose workers wait for its next loop, and its largest. */
static _Thread_local int last_team = 1, largest_team = 1;
static int first_thread_lost_team;

static void end_team(void) {
    last_team = largest_team = 1;
    if (!has_lost_team()) dismiss_workers();
}

static void end_own_team(void) {
    if (largest_team > 1) end_team();
}

static void watch_forks(int may_have_lost_team) {
    first_thread_lost_team = may_have_lost_team;
    pthread_atfork(end_team, NULL, NULL);
}

#ifdef KMP_VERSION_MAJOR /* LLVM's runtime, libomp */
#define worker_stack_bytes() kmp_get_stacksize_s()

/* Idle workers would spin for 200 ms. The setting is the calling thread's alone. */
static void shorten_spin(void) {
    if (!getenv("KMP_BLOCKTIME") && !getenv("OMP_WAIT_POLICY") && kmp_get_blocktime() > 1)
        kmp_set_blocktime(1);
}
#else
/* libgomp cannot be asked. OMP_STACKSIZE is a number and a unit, which is K if left out. */
static size_t worker_stack_bytes(void) {
    char *setting = getenv("OMP_STACKSIZE"), *unit;
    if (!setting) setting = getenv("GOMP_STACKSIZE");
    size_t size = setting ? strtoull(setting, &unit, 10) : 0;
    if (size) {
        while (isspace((unsigned char)*unit)) unit++;
        int letter = tolower((unsigned char)*unit);
        return size << (letter == 'g' ? 30 : letter == 'm' ? 20 : letter == 'b' ? 0 : 10);
    }
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}
#define shorten_spin() ((void)0) /* _runtime/openmp.py does, as libgomp loads */
#endif

typedef struct {
    pthread_t thread;
    void* stack;
} Trial;

static void* wait_at_gate(void* gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* The stack is mapped here because the C library would hold on to one of its own. */
static int start_trial(Trial* trial, size_t bytes, pthread_mutex_t* gate) {
    trial->stack = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (trial->stack == MAP_FAILED) return 0;
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    int started = !pthread_attr_setstack(&settings, trial->stack, bytes)
                  && !pthread_create(&trial->thread, &settings, wait_at_gate, gate);
    pthread_attr_destroy(&settings);
    if (!started) munmap(trial->stack, bytes);
    return started;
}

/* How many of `count` more workers the system lets run together, with one to spare for the
   runtime's own needs. */
static int startable_workers(int count) {
    size_t mebibyte = 1 << 20, bytes = (worker_stack_bytes() + mebibyte - 1) & ~(mebibyte - 1);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    Trial* trials = malloc((count + 1) * sizeof(Trial));
    int started = 0;
    pthread_mutex_lock(&gate);
    while (trials && started <= count && start_trial(trials + started, bytes, &gate)) started++;
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < started; i++) {
        pthread_join(trials[i].thread, NULL);
        munmap(trials[i].stack, bytes);
    }
    pthread_mutex_destroy(&gate);
    free(trials);
    return started ? started - 1 : 0;
}

static int is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* Under a limit on memory, workers are started one by one: each may take a heap of its own, far
   larger than its stack, out of the room that the next was found to have. */
static int grow_team(int size, int wanted) {
    while (size < wanted && startable_workers(1)) {
        size++;
#pragma omp parallel num_threads(size)
        {
#pragma omp barrier
        }
    }
    return size;
}

/* `threads`, or as many as can be had. OpenMP ends the process if it cannot start a worker, so
   they are tried first. Under a limit on memory, a team that once fitted may fit no longer. */
static int team_that_starts(int threads) {
    if (largest_team == 1) shorten_spin();
    if (has_lost_team()) last_team = 1; /* a nested loop's workers end with it */
    if (threads > last_team && (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)))
        threads = has_lost_team() ? 1 + startable_workers(threads - 1)
                                  : grow_team(last_team, threads);
    else if (threads > largest_team)
        threads = last_team + startable_workers(threads - last_team);
    if (threads > largest_team) largest_team = threads;
    return last_team = threads;
}
#else
#define team_that_starts(threads) (threads)
#define end_own_team() ((void)0)
#define watch_forks(may_have_lost_team) ((void)(may_have_lost_team))
#endif

typedef void (*Run)(const void* work, Py_ssize_t run, int thread);

static void parallel_loop(Run do_run, const void* work, Py_ssize_t runs, int threads) {
#pragma omp parallel num_threads(threads)
    {
        Affinity own = unpinned();
        Py_ssize_t run;
#pragma omp for schedule(dynamic) nowait
        for (run = 0; run < runs; run++) do_run(work, run, omp_get_thread_num());
        pin_again(&own);
    }
}

static void run_team(Run do_run, const void* work, Py_ssize_t runs, int threads) {
    if (has_lost_team()) {
#pragma omp parallel num_threads(1)
        parallel_loop(do_run, work, runs, threads);
    } else {
        parallel_loop(do_run, work, runs, threads);
    }
}
