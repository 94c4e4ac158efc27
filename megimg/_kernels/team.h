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
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The calling thread's last team, whose workers wait for its next loop, and its largest. */
static _Thread_local int last_team = 1, largest_team = 1;

static void* wait_at_gate(void* gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* How many of `count` more threads the system lets run together. */
static int startable_threads(int count) {
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_t* threads = malloc(count * sizeof(pthread_t));
    int started = 0;
    pthread_mutex_lock(&gate);
    while (threads && started < count && !pthread_create(threads + started, NULL, wait_at_gate, &gate))
        started++;
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    pthread_mutex_destroy(&gate);
    free(threads);
    return started;
}

static int is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* `threads`, or as many as can be had. OpenMP ends the process if it cannot start a worker, so
   they are tried first, with one to spare for its own needs. Stacks count towards a limit on
   memory, under which a team that once fitted may fit no longer. */
static int team_that_starts(int threads) {
    if (threads > largest_team
        || (threads > last_team && (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)))) {
        int started = startable_threads(threads - last_team + 1);
        threads = last_team + (started ? started - 1 : 0);
    }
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
