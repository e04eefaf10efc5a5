#include "engine/sweep/setup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/clock.h"
#include "engine/sweep/changed_dependencies.h"
#include "engine/sweep/edited_files.h"
#include "engine/sweep/hints.h"
#include "io/output.h"
#include "io/recording/recording.h"
#include "io/store/merge.h"

/* Under a time limit, listing the spaces may take this share of it, or at least this long. */
static const double listing_share = 0.5, least_listing_s = 1;

bool hone_sweep_setup_begin(struct hone_sweep_setup *setup, struct hone_error *error)
{
    const char *path = setup->request->recording_path;
    if (path && !hone_playback_load(&setup->playback, path, setup->problem, error))
        return false;
    setup->layout = setup->problem ? &setup->problem->layout : &setup->playback.recording->layout;
    return !path || hone_playback_match(&setup->playback, path, setup->layout, error);
}

/* Each space has its turn added to the deadline, so a slow one leaves time for those after it. */
struct listing {
    double deadline_s, turn_s; /* 0 without a time limit */
    hone_interruption *is_interrupted;
};

static bool repeats_space(const struct hone_sweep_setup *setup, uint32_t variant)
{
    return setup->problem && hone_problem_repeats_space(setup->problem, variant);
}

static struct listing begin_listing(const struct hone_sweep_setup *setup, hone_interruption *is_interrupted)
{
    if (!(setup->time_limit_s > 0))
        return (struct listing){.is_interrupted = is_interrupted};
    double spaces = 0;
    for (uint32_t v = 0; v < setup->variant_count; v++)
        spaces += repeats_space(setup, v) ? 0 : setup->request->shard.count > 1 ? 2 : 1;
    return (struct listing){hone_now_s(), fmax(listing_share * setup->time_limit_s, least_listing_s) / spaces,
                            is_interrupted};
}

static struct hone_space *make_space(const struct hone_sweep_setup *setup, uint32_t variant, struct hone_shard shard,
                                     struct listing *listing, struct hone_error *error)
{
    if (!setup->problem)
        return hone_playback_space(&setup->playback, variant, shard);
    struct hone_space_spec spec = hone_problem_space_spec(setup->problem, variant, shard);
    spec.deadline_s = listing->deadline_s += listing->turn_s;
    spec.is_interrupted = listing->is_interrupted;
    return hone_space_create(&spec, error);
}

/* The request wins over the file. Of the file's count and fraction, the first to be reached ends the search. */
static uint64_t evaluation_budget(const struct hone_sweep_setup *setup, const struct hone_space *space)
{
    if (setup->request->max_evals || !setup->problem)
        return setup->request->max_evals;
    const struct hone_search_request *file = &setup->problem->search;
    if (!(file->fraction > 0))
        return file->evaluations;
    uint64_t share = (uint64_t)fmin(fmax(round(file->fraction * hone_space_size(space).valid), 1), 0x1p62);
    return file->evaluations ? HONE_MIN(file->evaluations, share) : share;
}

static bool make_spaces(struct hone_sweep_setup *setup, hone_interruption *is_interrupted, struct hone_error *error)
{
    const struct hone_sweep_request *request = setup->request;
    uint32_t count = setup->variant_count = hone_layout_variant_count(setup->layout);
    setup->spaces = hone_arena_alloc(&setup->arena, count, sizeof(struct hone_space *));
    setup->shards = hone_arena_alloc(&setup->arena, count, sizeof(struct hone_space *));
    setup->assignments = hone_arena_alloc(&setup->arena, count, sizeof *setup->assignments);
    setup->time_limit_s =
        request->time_limit_s > 0 || !setup->problem ? request->time_limit_s : setup->problem->search.seconds;
    struct listing listing = begin_listing(setup, is_interrupted);
    for (uint32_t v = 0; v < count; v++) {
        if (repeats_space(setup, v)) {
            setup->assignments[v] = setup->assignments[v - 1];
            continue;
        }
        const struct hone_space *space = setup->spaces[v] =
            make_space(setup, v, (struct hone_shard){0}, &listing, error);
        if (space && request->shard.count > 1)
            space = setup->shards[v] = make_space(setup, v, request->shard, &listing, error);
        if (!space)
            return false;
        setup->assignments[v] = (struct hone_assignment){setup->spaces[v], space, evaluation_budget(setup, space)};
    }
    return true;
}

static bool choose_strategy(struct hone_sweep_setup *setup, struct hone_error *error)
{
    const struct hone_sweep_request *request = setup->request;
    const char *subject = setup->problem ? setup->problem->path : request->recording_path;
    bool has_budget = setup->time_limit_s > 0;
    for (uint32_t v = 0; v < setup->variant_count; v++) {
        const struct hone_assignment *assignment = &setup->assignments[v];
        has_budget |= assignment->budget && (assignment->budget < hone_space_count(assignment->shard) ||
                                             !hone_space_is_listed(assignment->shard));
        if (!assignment->budget && !(setup->time_limit_s > 0) && !hone_space_require_listed(assignment->shard, error))
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s: ConfigurationSpace: %s; give a budget, such as --max-evals 500 or --time-limit 1h",
                             subject, error->message);
    }
    const char *from_file = setup->problem ? setup->problem->search.strategy : NULL;
    setup->strategy_name = request->strategy ? request->strategy : from_file ? from_file : "auto";
    setup->strategy = hone_strategy_find(setup->strategy_name, has_budget, error);
    return setup->strategy ||
           (request->strategy ? hone_fail_at(error, "--strategy") : hone_fail_at(error, "%s: Search.Name", subject));
}

static bool make_strategy_setups(struct hone_sweep_setup *setup, struct hone_error *error)
{
    const struct hone_sweep_request *request = setup->request;
    const char *const *paths = request->warm_start_paths;
    size_t path_count = request->warm_start_count, source_count = path_count;
    struct hone_sweep **sources = hone_alloc(path_count + 1, sizeof(struct hone_sweep *));
    const struct hone_objectives *objectives =
        setup->playback.recording ? hone_playback_objectives(&setup->playback) : &setup->problem->objectives;
    bool done = true;
    for (size_t i = 0; done && i < path_count; i++)
        done = (sources[i] = hone_recording_load(paths[i], objectives, error)) != NULL;
    /* After an edit the old times no longer hold, but they still say where to look first. */
    if (request->fresh && !path_count && hone_strategy_learns(setup->strategy))
        source_count += (sources[0] = hone_store_load_predecessor(setup->store_path)) != NULL;
    for (size_t i = 0; done && i < source_count; i++)
        hone_hints_prefer_objective(sources[i], objectives->items[0]);

    size_t hint_count = 0;
    struct hone_hint_sources *hint_sources = hone_hint_sources_create(sources, done ? source_count : 0, setup->layout);
    setup->strategy_setups = hone_arena_alloc(&setup->arena, setup->variant_count, sizeof *setup->strategy_setups);
    for (uint32_t v = 0; done && v < setup->variant_count; v++) {
        const struct hone_assignment *assignment = &setup->assignments[v];
        struct hone_strategy_setup *search = &setup->strategy_setups[v];
        /* Siblings learn more from each other if they open in different places. */
        uint64_t sibling = v % hone_layout_sibling_count(setup->layout);
        *search = (struct hone_strategy_setup){.space = assignment->shard,
                                               .seed = request->seed ^ sibling << 32,
                                               .objective_count = objectives->count,
                                               .budget = assignment->budget,
                                               .has_time_limit = setup->time_limit_s > 0};
        search->hints = hone_hints_gather(hint_sources, search->space, v, &setup->arena, &search->hint_count);
        hint_count += search->hint_count;
    }
    hone_hint_sources_destroy(hint_sources);
    hone_sweeps_destroy(sources, source_count);
    if (done && path_count && !hint_count)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: none of its configurations is in this space; give --warm-start a sweep with the same "
                         "parameters",
                         paths[0]);
    return done;
}

static const char *file_stem(const char *path, struct hone_arena *arena)
{
    static const char *const endings[] = {".gz", ".json", ".h5"};
    const char *slash = strrchr(path, '/');
    char *stem = hone_arena_strdup(arena, slash ? slash + 1 : path);
    for (size_t i = 0; i < HONE_COUNT_OF(endings); i++) {
        char *dot = strrchr(stem, '.');
        if (dot && dot > stem && strcasecmp(dot, endings[i]) == 0)
            *dot = '\0';
    }
    return stem;
}

static bool name_store(struct hone_sweep_setup *setup, struct hone_error *error)
{
    const struct hone_sweep_request *request = setup->request;
    const char *name = setup->problem ? setup->problem->name : file_stem(request->recording_path, &setup->arena);
    setup->store_path = request->store_path ? request->store_path : hone_arena_format(&setup->arena, "%s.h5", name);
    return !request->recording_path || !hone_is_same_file(setup->store_path, request->recording_path) ||
           hone_fail(error, HONE_FAULT_INPUT, "%s: this sweep reads it, and so cannot write it; give -o FILE",
                     setup->store_path);
}

/* Replayed rows depend on the recording, and must never mix with measured ones. */
static void add_recording_fingerprints(struct hone_sweep *sweep, const struct hone_sweep *recording)
{
    uint64_t digest = 0;
    for (uint32_t i = 0; i < recording->fingerprint_count; i++)
        digest += hone_mix(recording->fingerprints[i].digest);
    struct hone_fingerprint *fingerprints =
        hone_arena_alloc(&sweep->arena, (size_t)sweep->fingerprint_count + 1, sizeof *fingerprints);
    for (uint32_t i = 0; i < sweep->fingerprint_count; i++)
        fingerprints[i] = sweep->fingerprints[i];
    fingerprints[sweep->fingerprint_count++] =
        (struct hone_fingerprint){.name = "the recording that is replayed", .digest = digest};
    sweep->fingerprints = fingerprints;
}

static struct hone_sweep *describe_sweep(struct hone_sweep_setup *setup)
{
    const struct hone_sweep_request *request = setup->request;
    const struct hone_layout *layout = setup->layout;
    double *valid_counts = hone_arena_alloc(&setup->arena, setup->variant_count, sizeof *valid_counts);
    hone_choice *defaults =
        hone_arena_alloc(&setup->arena, (size_t)setup->variant_count * layout->parameter_count, sizeof *defaults);
    for (uint32_t v = 0; v < setup->variant_count; v++) {
        hone_choice point[HONE_MAX_DIMENSIONS];
        valid_counts[v] = hone_space_size(setup->assignments[v].whole).valid;
        if (!setup->problem)
            continue;
        hone_problem_defaults(setup->problem, setup->assignments[v].whole, v, point);
        memcpy(defaults + (size_t)v * layout->parameter_count, point, layout->parameter_count * sizeof *point);
    }
    struct hone_sweep *sweep;
    if (setup->problem) {
        sweep = hone_sweep_of_problem(setup->problem, request->worker.evaluator.settings, defaults, valid_counts);
    } else {
        sweep = hone_sweep_create(file_stem(request->recording_path, &setup->arena), layout);
        sweep->valid_counts = hone_arena_duplicate(&sweep->arena, valid_counts, setup->variant_count, sizeof(double));
    }
    sweep->shard = request->shard;
    if (setup->playback.recording) {
        hone_playback_describe(&setup->playback, sweep);
        add_recording_fingerprints(sweep, setup->playback.recording);
    }
    return sweep;
}

static bool rows_survive_changes(const struct hone_sweep *sweep, const struct hone_sweep *old,
                                 struct hone_bytes *change)
{
    return hone_rows_survive_dependencies(sweep, old, change) && hone_rows_survive_edits(sweep, old, change);
}

bool hone_sweep_setup_finish(struct hone_sweep_setup *setup, hone_interruption *is_interrupted,
                             struct hone_error *error)
{
    if (!make_spaces(setup, is_interrupted, error) || !choose_strategy(setup, error) || !name_store(setup, error) ||
        !make_strategy_setups(setup, error))
        return false;
    struct hone_store_request request = {
        .path = setup->store_path,
        .sweep = describe_sweep(setup),
        .problem = setup->problem,
        .fresh = setup->request->fresh,
        .recorded_metrics = hone_playback_metrics(&setup->playback),
        .judge = rows_survive_changes,
    };
    setup->store = hone_store_open(&request, error);
    return setup->store != NULL;
}

void hone_sweep_setup_free(struct hone_sweep_setup *setup)
{
    hone_store_close(setup->store);
    for (uint32_t v = 0; v < setup->variant_count; v++) {
        hone_space_destroy(setup->spaces[v]);
        hone_space_destroy(setup->shards[v]);
    }
    hone_playback_free(&setup->playback);
    hone_problem_destroy(setup->problem);
    hone_arena_clear(&setup->arena);
}
