/* What tasks.pyx needs to know of OpenMP and of the system's threads. */

#ifdef _OPENMP
#include <omp.h>
#define HAS_OPENMP 1
#define seconds_now() omp_get_wtime()
#else
#define HAS_OPENMP 0
#define seconds_now() 0.0
#endif

#if defined(_OPENMP) && !defined(_WIN32)
#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The calling thread's last team, whose workers wait for its next loop, and its largest. */
static _Thread_local int last_team = 1, largest_team = 1;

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
    if (threads > last_team && (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)))
        threads = grow_team(last_team, threads);
    else if (threads > largest_team)
        threads = last_team + startable_workers(threads - last_team);
    if (threads > largest_team) largest_team = threads;
    return last_team = threads;
}
#define forget_team() (last_team = largest_team = 1)
#else
#define team_that_starts(threads) (threads)
#define forget_team() ((void)0)
#endif

/* Other runtimes than libgomp see to forks themselves. */
#if defined(_OPENMP) && defined(_LIBGOMP_OMP_LOCK_DEFINED) && __GNUC__ >= 9
#define end_team() (forget_team(), omp_pause_resource_all(omp_pause_soft))
#else
#define end_team() forget_team()
#endif
