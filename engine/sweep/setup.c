#include "engine/sweep/setup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "engine/cli/commands.h"
#include "engine/cli/commands/check.h"
#include "engine/sweep/hints.h"
#include "engine/worker/device_evaluator.h"
#include "engine/worker/worker.h"
#include "io/problem/read.h"
#include "io/recording/recording.h"

static bool check_live_problem(const struct hone_problem *problem, const struct hone_options *options,
                               struct hone_error *error)
{
    const struct hone_backend *chosen = NULL, *found[HONE_BACKEND_COUNT];
    if (options->backend && !(chosen = hone_backend_named(options->backend, error)))
        return hone_fail_at(error, "--backend");
    return hone_backends_to_try(problem, chosen, found, error) &&
           (options->no_verify || hone_require_checks(problem, error));
}

bool hone_campaign_read(struct hone_campaign *campaign, const struct hone_options *options, struct hone_error *error)
{
    if (!options->operands.count && !options->replay)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "a file is missing; write hone tune PROBLEM, or give --replay RECORD");
    if (options->replay_pace > 0 && !options->replay)
        return hone_fail(error, HONE_FAULT_INPUT, "--replay-pace: there is nothing to replay; add --replay RECORD");
    if (options->operands.count) {
        campaign->problem =
            hone_problem_read(options->operands.items[0], options->replay ? HONE_READ_PLAN : HONE_READ_ALL, error);
        if (!campaign->problem || (!options->replay && !check_live_problem(campaign->problem, options, error)))
            return false;
        for (uint32_t i = 0; i < campaign->problem->warning_count; i++)
            hone_note("warning: %s", campaign->problem->warnings[i]);
        campaign->layout = &campaign->problem->layout;
    }
    if (!options->replay)
        return true;
    if (!hone_playback_load(&campaign->playback, options->replay, error))
        return false;
    if (!campaign->layout)
        campaign->layout = &campaign->playback.recording->layout;
    return hone_playback_match(&campaign->playback, options->replay, campaign->layout, error);
}

static struct hone_space *make_space(const struct hone_campaign *campaign, uint32_t variant, struct hone_shard shard,
                                     struct hone_error *error)
{
    return campaign->problem ? hone_problem_space(campaign->problem, variant, shard, error)
                             : hone_playback_space(&campaign->playback, variant, shard);
}

/* An option wins over the file. Of the file's count and fraction, the first to be reached ends the search. */
static uint64_t evaluation_budget(const struct hone_campaign *campaign, const struct hone_options *options,
                                  const struct hone_space *space)
{
    if (options->max_evals || !campaign->problem)
        return options->max_evals;
    const struct hone_search_request *request = &campaign->problem->search;
    if (!(request->fraction > 0))
        return request->evaluations;
    uint64_t share = (uint64_t)fmin(fmax(round(request->fraction * hone_space_size(space).valid), 1), 0x1p62);
    return request->evaluations ? HONE_MIN(request->evaluations, share) : share;
}

static bool make_assignments(struct hone_campaign *campaign, const struct hone_options *options,
                             struct hone_error *error)
{
    uint32_t count = campaign->variant_count = hone_layout_variant_count(campaign->layout);
    campaign->spaces = hone_arena_alloc(&campaign->arena, count, sizeof(struct hone_space *));
    campaign->shards = hone_arena_alloc(&campaign->arena, count, sizeof(struct hone_space *));
    campaign->assignments = hone_arena_alloc(&campaign->arena, count, sizeof *campaign->assignments);
    for (uint32_t v = 0; v < count; v++) {
        const struct hone_space *space = campaign->spaces[v] = make_space(campaign, v, (struct hone_shard){0}, error);
        if (space && options->shard.count > 1)
            space = campaign->shards[v] = make_space(campaign, v, options->shard, error);
        if (!space)
            return false;
        campaign->assignments[v] =
            (struct hone_assignment){campaign->spaces[v], space, evaluation_budget(campaign, options, space)};
    }
    campaign->time_limit_s =
        options->time_limit_s > 0 || !campaign->problem ? options->time_limit_s : campaign->problem->search.seconds;
    return true;
}

static bool choose_strategy(struct hone_campaign *campaign, const struct hone_options *options,
                            struct hone_error *error)
{
    const char *subject = campaign->problem ? campaign->problem->path : options->replay;
    bool has_budget = campaign->time_limit_s > 0;
    for (uint32_t v = 0; v < campaign->variant_count; v++) {
        const struct hone_assignment *assignment = &campaign->assignments[v];
        double valid = hone_space_size(assignment->shard).valid;
        has_budget |= assignment->budget && (double)assignment->budget < valid;
        if (!assignment->budget && !(campaign->time_limit_s > 0) && !hone_space_is_listed(assignment->shard))
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s: ConfigurationSpace: %.3g configurations are too many to sweep; give a budget, such "
                             "as --max-evals 500 or --time-limit 1h",
                             subject, valid);
    }
    const char *from_file = campaign->problem ? campaign->problem->search.strategy : NULL;
    const char *name = options->strategy ? options->strategy : from_file ? from_file : "auto";
    campaign->strategy = hone_strategy_find(name, has_budget, error);
    if (!campaign->strategy)
        return options->strategy ? hone_fail_at(error, "--strategy") : hone_fail_at(error, "%s: Search.Name", subject);
    if (strcasecmp(name, "auto") != 0 && strcasecmp(name, hone_strategy_name(campaign->strategy)) != 0)
        hone_note("the nearest strategy to '%s' is %s", name, hone_strategy_name(campaign->strategy));
    return true;
}

static bool make_setups(struct hone_campaign *campaign, const struct hone_options *options, struct hone_error *error)
{
    const struct hone_words *paths = &options->warm_starts;
    struct hone_sweep **sources = hone_alloc(paths->count, sizeof(struct hone_sweep *));
    bool done = true;
    for (size_t i = 0; done && i < paths->count; i++)
        done = (sources[i] = hone_recording_load(paths->items[i], error)) != NULL;

    size_t hint_count = 0;
    campaign->setups = hone_arena_alloc(&campaign->arena, campaign->variant_count, sizeof *campaign->setups);
    for (uint32_t v = 0; done && v < campaign->variant_count; v++) {
        const struct hone_assignment *assignment = &campaign->assignments[v];
        struct hone_strategy_setup *setup = &campaign->setups[v];
        *setup = (struct hone_strategy_setup){
            .space = assignment->shard, .seed = options->seed, .budget = assignment->budget};
        setup->hints = hone_hints_gather(sources, paths->count, setup->space, v, &campaign->arena, &setup->hint_count);
        hint_count += setup->hint_count;
    }
    for (size_t i = 0; i < paths->count; i++)
        hone_sweep_destroy(sources[i]);
    free(sources);
    if (done && paths->count && !hint_count)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: none of its configurations is in this space; give --warm-start a sweep with the same "
                         "parameters",
                         paths->items[0]);
    return done;
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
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

static bool name_store(struct hone_campaign *campaign, const struct hone_options *options, struct hone_error *error)
{
    const char *name = campaign->problem ? campaign->problem->name : file_stem(options->replay, &campaign->arena);
    campaign->store_path = options->output ? options->output : hone_arena_format(&campaign->arena, "%s.h5", name);
    bool is_input = options->replay && same_file(campaign->store_path, options->replay);
    for (size_t i = 0; i < options->warm_starts.count; i++)
        is_input |= options->fresh && same_file(campaign->store_path, options->warm_starts.items[i]);
    return !is_input ||
           hone_fail(error, HONE_FAULT_INPUT, "%s: this sweep reads it, and so cannot write it; give -o FILE",
                     campaign->store_path);
}

/* Replayed rows depend on the recording, and must never mix with measured ones. */
static void add_recording_facts(struct hone_sweep *sweep, const struct hone_sweep *recording)
{
    uint64_t digest = 0;
    for (uint32_t i = 0; i < recording->fact_count; i++)
        digest += hone_mix(recording->facts[i].digest);
    struct hone_fact *facts = hone_arena_alloc(&sweep->arena, (size_t)sweep->fact_count + 1, sizeof *facts);
    for (uint32_t i = 0; i < sweep->fact_count; i++)
        facts[i] = sweep->facts[i];
    facts[sweep->fact_count++] = (struct hone_fact){.name = "the recording that is replayed", .digest = digest};
    sweep->facts = facts;
}

static struct hone_sweep *describe_sweep(struct hone_campaign *campaign, const struct hone_options *options)
{
    const struct hone_layout *layout = campaign->layout;
    double *valid_counts = hone_arena_alloc(&campaign->arena, campaign->variant_count, sizeof *valid_counts);
    hone_choice *defaults =
        hone_arena_alloc(&campaign->arena, (size_t)campaign->variant_count * layout->parameter_count, sizeof *defaults);
    for (uint32_t v = 0; v < campaign->variant_count; v++) {
        hone_choice point[HONE_MAX_DIMENSIONS];
        valid_counts[v] = hone_space_size(campaign->spaces[v]).valid;
        if (!campaign->problem)
            continue;
        hone_problem_defaults(campaign->problem, campaign->spaces[v], v, point);
        memcpy(defaults + (size_t)v * layout->parameter_count, point, layout->parameter_count * sizeof *point);
    }
    struct hone_sweep *sweep;
    if (campaign->problem) {
        sweep = hone_sweep_of_problem(campaign->problem, hone_options_settings(options), defaults, valid_counts);
    } else {
        sweep = hone_sweep_create(file_stem(options->replay, &campaign->arena), layout);
        sweep->valid_counts =
            hone_arena_duplicate(&sweep->arena, valid_counts, campaign->variant_count, sizeof(double));
    }
    sweep->shard = options->shard;
    if (campaign->playback.recording) {
        sweep->settings = campaign->playback.recording->settings;
        add_recording_facts(sweep, campaign->playback.recording);
    }
    return sweep;
}

bool hone_campaign_prepare(struct hone_campaign *campaign, const struct hone_options *options, struct hone_error *error)
{
    if (!make_assignments(campaign, options, error) || !choose_strategy(campaign, options, error) ||
        !make_setups(campaign, options, error) || !name_store(campaign, options, error))
        return false;
    struct hone_store_request request = {
        .path = campaign->store_path,
        .sweep = describe_sweep(campaign, options),
        .problem = campaign->problem,
        .spaces = (const struct hone_space *const *)campaign->spaces,
        .fresh = options->fresh,
    };
    campaign->store = hone_store_open(&request, error);
    return campaign->store != NULL;
}

void hone_campaign_free(struct hone_campaign *campaign)
{
    hone_store_close(campaign->store);
    for (uint32_t v = 0; v < campaign->variant_count; v++) {
        hone_space_destroy(campaign->spaces[v]);
        hone_space_destroy(campaign->shards[v]);
    }
    hone_playback_free(&campaign->playback);
    hone_problem_destroy(campaign->problem);
    hone_arena_clear(&campaign->arena);
}
