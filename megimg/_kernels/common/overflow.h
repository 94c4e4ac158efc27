/* Whether a float has overflowed. The CPU keeps a flag for that, so asking costs a kernel nothing. */

#include <fenv.h>

#ifdef _MSC_VER
#define _Thread_local __declspec(thread)
#endif

/* Set when one did in a job that this thread started. NumPy would clear the CPU's own flag. */
static _Thread_local int job_overflowed;

static int take_overflow_flag(void) {
    if (!fetestexcept(FE_OVERFLOW)) return 0;
    feclearexcept(FE_OVERFLOW);
    return 1;
}
