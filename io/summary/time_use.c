#include "io/summary/analysis.h"

#include <math.h>

/* Start-up and the tail keep even the busiest side well below all of its time. */
static const double busy_share = 0.6;

/* `cpu_advice` is for kernels that ran on the compilers' cores. */
struct bottleneck {
    const char *name, *advice, *cpu_advice;
};

static const struct bottleneck neither = {
    "neither", "Neither cores nor GPUs were the limit: start-up, failures or the search took the rest.",
    "Cores were not the limit: start-up, failures or the search took the rest."};
static const struct bottleneck cores = {"cores", "Compiling was the limit: more cores would help, more GPUs would not.",
                                        "Compiling was the limit: more cores would help."};
static const struct bottleneck devices = {"devices",
                                          "Measuring was the limit: more GPUs would help, more cores would not.",
                                          "Measuring was the limit: more nodes would help."};
static const struct bottleneck both = {"both", "Cores and GPUs were both busy: only more of both would help.",
                                       "Compiling and measuring took turns on the same cores: more nodes would help."};

static double seconds_of(double ms)
{
    return isfinite(ms) && ms > 0 ? ms / 1000 : 0;
}

static struct bottleneck find_bottleneck(const struct hone_time_use *use, bool on_cpu)
{
    double compiling = use->compiling_s / use->compiler_s;
    double measuring = (use->checking_s + use->timing_s) / use->device_s;
    if (compiling >= busy_share)
        return measuring >= busy_share ? both : cores;
    if (measuring >= busy_share)
        return devices;
    return on_cpu && compiling + measuring >= busy_share ? both : neither;
}

struct hone_time_use hone_time_use(const struct hone_sweep *sweep)
{
    struct hone_time_use use = {0};
    bool on_cpu = true;
    for (size_t i = 0; i < sweep->model_count; i++)
        on_cpu &= sweep->models[i].is_cpu;
    for (size_t i = 0; i < sweep->run_count; i++) {
        use.compiler_s += sweep->runs[i].seconds * sweep->runs[i].compilers;
        use.device_s += sweep->runs[i].seconds * sweep->runs[i].devices;
        use.compiling_s += seconds_of(1000 * sweep->runs[i].abandoned_s);
    }
    for (size_t i = 0; i < sweep->row_count; i++) {
        use.compiling_s += seconds_of(sweep->rows[i].result.compile_ms);
        use.checking_s += seconds_of(sweep->rows[i].result.check_ms);
        use.timing_s += seconds_of(sweep->rows[i].result.timing_ms);
    }
    double measuring_s = use.checking_s + use.timing_s;
    if (!(use.compiler_s > 0 && use.device_s > 0 && use.compiling_s + measuring_s > 0))
        return (struct hone_time_use){0};

    /* A run that is under way, or was killed, counts only the ranks that were ready at its first row. If the rows show
     * more work than those could do, the others are taken to be like them. */
    double scale = fmax(1, fmax(use.compiling_s / use.compiler_s, measuring_s / use.device_s));
    use.compiler_s *= scale;
    use.device_s *= scale;
    use.waiting_s = fmax(0, use.device_s - measuring_s);
    struct bottleneck found = find_bottleneck(&use, on_cpu);
    use.bottleneck = found.name;
    use.advice = on_cpu ? found.cpu_advice : found.advice;
    return use;
}
