/* Evaluates a generator for each value, a chunk at a time, on all the cores that the process may use. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/base/affinity.h"
#include "core/base/random.h"
#include "core/base/thread.h"
#include "engine/measure/data/fill.h"

enum {
    CHUNK_SCALARS = 1 << 22,
    THREAD_SCALARS = 1 << 15, /* fewer are not worth a thread */
    MOST_THREADS = 32,
};

/* An argument that the generator reads, on the host. */
struct earlier {
    struct hone_type type;
    uint64_t count; /* of scalars */
    char *scalars;
};

struct share {
    const struct hone_filling *filling;
    const struct hone_value *slots;
    const struct earlier *earlier;
    struct hone_type type;
    uint64_t first, end;
    char *to; /* for scalar number `first` */
    pthread_t thread;
    bool has_thread;
    struct hone_error error;
};

static bool read_earlier(const void *arrays, uint32_t array, int64_t index, struct hone_value *value)
{
    const struct earlier *earlier = (const struct earlier *)arrays + array;
    if (index < 0 || (uint64_t)index >= hone_value_count(earlier->type, earlier->count))
        return false;
    uint64_t at = hone_scalar_of_value(earlier->type, (uint64_t)index);
    *value = hone_scalar_load(earlier->type.kind, earlier->scalars + at * hone_scalar_bytes(earlier->type));
    return true;
}

static bool fetch_earlier(const struct hone_filling *filling, struct earlier *earlier, struct hone_error *error)
{
    const struct hone_buffers *buffers = filling->buffers;
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        const struct hone_array *array = &buffers->arrays[a];
        if (!hone_expr_uses_array(filling->fill->value, a))
            continue;
        uint64_t bytes = array->capacity * hone_type_bytes(array->type);
        earlier[a] = (struct earlier){array->type, array->capacity * array->type.lanes, hone_alloc(bytes, 1)};
        if (!hone_builtins_download_content(buffers->builtins, earlier[a].scalars, &filling->inputs[a], array->type, 0,
                                            earlier[a].count, error))
            return false;
    }
    return true;
}

static void *generate_share(void *context)
{
    struct share *share = context;
    const struct hone_problem *problem = share->filling->buffers->problem;
    const struct hone_fill *fill = share->filling->fill;
    struct hone_value *slots = hone_duplicate(share->slots, problem->slot_count, sizeof *slots), number;
    struct hone_environment environment = {.slots = slots, .element = read_earlier, .arrays = share->earlier};
    uint64_t width = hone_scalar_bytes(share->type), stream = hone_mix(fill->seed);
    uint64_t end = hone_value_count(share->type, share->end);
    for (uint64_t i = hone_value_count(share->type, share->first); i < end; i++) {
        slots[problem->element_slot] = hone_int((int64_t)i);
        environment.random_seed = hone_mix(stream + i);
        if (!hone_expr_number(fill->value, &environment, &number, &share->error)) {
            hone_fail_at(&share->error, "%s, at i = %" PRIu64, share->filling->place, i);
            break;
        }
        hone_scalar_store(share->type.kind, number,
                          share->to + (hone_scalar_of_value(share->type, i) - share->first) * width);
    }
    free(slots);
    return NULL;
}

static uint64_t thread_count(uint64_t scalars)
{
    uint64_t cores = hone_allowed_cores(MOST_THREADS);
    return HONE_MIN(HONE_MIN(cores, MOST_THREADS), scalars / THREAD_SCALARS + 1);
}

static bool generate_chunk(const struct share *chunk, struct hone_error *error)
{
    uint64_t scalars = chunk->end - chunk->first, count = thread_count(scalars);
    struct share *shares = hone_alloc(count, sizeof *shares);
    for (uint64_t t = 0; t < count; t++) {
        shares[t] = *chunk;
        shares[t].first = chunk->first + scalars * t / count;
        shares[t].end = chunk->first + scalars * (t + 1) / count;
        shares[t].to += (shares[t].first - chunk->first) * hone_scalar_bytes(chunk->type);
        shares[t].has_thread = t > 0 && hone_thread_start(&shares[t].thread, generate_share, &shares[t], NULL);
    }
    bool done = true;
    for (uint64_t t = 0; t < count; t++) {
        if (shares[t].has_thread)
            pthread_join(shares[t].thread, NULL);
        else
            generate_share(&shares[t]);
        if (done && shares[t].error.fault)
            done = hone_fail(error, shares[t].error.fault, "%s", shares[t].error.message);
    }
    free(shares);
    return done;
}

bool hone_fill_generate(const struct hone_filling *filling, const struct hone_value *slots, struct hone_series to,
                        struct hone_error *error)
{
    const struct hone_buffers *buffers = filling->buffers;
    uint64_t width = hone_scalar_bytes(to.type);
    struct earlier *earlier = hone_alloc(buffers->problem->argument_count, sizeof *earlier);
    struct share chunk = {filling, slots, earlier, to.type, .to = hone_alloc(HONE_MIN(to.count, CHUNK_SCALARS), width)};
    bool done = fetch_earlier(filling, earlier, error);
    for (; done && chunk.first < to.count; chunk.first = chunk.end) {
        chunk.end = HONE_MIN(chunk.first + CHUNK_SCALARS, to.count);
        struct hone_address at = {to.address.buffer, to.address.offset + chunk.first * width};
        done = generate_chunk(&chunk, error) &&
               hone_builtins_upload(buffers->builtins, at, chunk.to, (chunk.end - chunk.first) * width, error);
    }
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        free(earlier[a].scalars);
    free(earlier);
    free(chunk.to);
    return done;
}
