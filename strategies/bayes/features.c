#include "strategies/bayes/features.h"

/* Zero counts as one: it usually switches something off, and is as natural a choice. */
static bool is_power_of_two(int64_t value)
{
    return value >= 0 && (value & (value - 1)) == 0;
}

/* A parameter with only two values needs no feature but identity. */
static bool applies(enum hone_feature_kind kind, const struct hone_dimension *parameter)
{
    if (kind == HONE_FEATURE_IDENTITY)
        return true;
    return parameter->count > 2 && (parameter->type == HONE_VALUE_INT ||
                                    (parameter->type == HONE_VALUE_FLOAT && kind == HONE_FEATURE_MAGNITUDE));
}

static bool is_size(const struct hone_dimension *parameter)
{
    for (hone_choice choice = 0; parameter->type == HONE_VALUE_INT && choice < parameter->count; choice++)
        if (parameter->values[choice].integer >= 32)
            return true;
    return false;
}

static double least_positive(const struct hone_dimension *parameter)
{
    double least = INFINITY;
    for (hone_choice choice = 0; choice < parameter->count; choice++)
        if (hone_value_real(parameter->values[choice]) > 0)
            least = fmin(least, hone_value_real(parameter->values[choice]));
    return least;
}

/* Zero counts as half the least positive value. Negative values make the scale linear. */
static void measure_magnitudes(const struct hone_dimension *parameter, double *coordinates)
{
    double zero = least_positive(parameter) / 2;
    bool logarithmic = true;
    for (hone_choice choice = 0; choice < parameter->count; choice++) {
        coordinates[choice] = hone_value_real(parameter->values[choice]);
        logarithmic &= coordinates[choice] >= 0;
    }
    for (hone_choice choice = 0; logarithmic && choice < parameter->count; choice++)
        coordinates[choice] = log(fmax(coordinates[choice], zero));
}

/* Spreads the coordinates over [0, 1]. False if they are all equal, or one is not finite. */
static bool normalise(double *coordinates, uint32_t count)
{
    double least = INFINITY, greatest = -INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        if (!isfinite(coordinates[i]))
            return false;
        least = fmin(least, coordinates[i]);
        greatest = fmax(greatest, coordinates[i]);
    }
    if (!isnormal(greatest - least))
        return false;
    for (uint32_t i = 0; i < count; i++)
        coordinates[i] = (coordinates[i] - least) / (greatest - least);
    return true;
}

static bool measure(enum hone_feature_kind kind, const struct hone_dimension *parameter, double *coordinates)
{
    if (kind == HONE_FEATURE_MAGNITUDE) {
        measure_magnitudes(parameter, coordinates);
        return normalise(coordinates, parameter->count);
    }
    for (hone_choice choice = 0; choice < parameter->count; choice++)
        coordinates[choice] =
            kind == HONE_FEATURE_IDENTITY ? choice : is_power_of_two(parameter->values[choice].integer);
    return kind == HONE_FEATURE_IDENTITY || normalise(coordinates, parameter->count);
}

void hone_features_init(struct hone_features *features, const struct hone_history *history, struct hone_arena *arena)
{
    *features = (struct hone_features){.parameters = history->parameters, .parameter_count = history->parameter_count};
    features->items =
        hone_arena_alloc(arena, (size_t)history->parameter_count * HONE_FEATURE_KIND_COUNT, sizeof *features->items);
    for (uint32_t p = 0; p < history->parameter_count; p++) {
        const struct hone_dimension *parameter = &history->parameters[p];
        if (parameter->count < 2)
            continue;
        features->varying_count++;
        for (enum hone_feature_kind kind = 0; kind < HONE_FEATURE_KIND_COUNT; kind++) {
            if (!applies(kind, parameter))
                continue;
            double *coordinates = hone_arena_alloc(arena, parameter->count, sizeof *coordinates);
            if (measure(kind, parameter, coordinates))
                features->items[features->count++] = (struct hone_feature){kind, p, coordinates, is_size(parameter)};
        }
    }
}

double hone_features_roundness(const struct hone_features *features, const hone_choice *configuration)
{
    double sum = 0, count = 0;
    for (const struct hone_feature *feature = features->items; feature < features->items + features->count; feature++) {
        if (feature->kind == HONE_FEATURE_POWER_OF_TWO && feature->is_size) {
            sum += feature->coordinates[configuration[feature->parameter]];
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}
