#include "backends/gpu/options.h"

void hone_translate_options(const struct hone_source *source, const struct hone_target *target,
                            enum hone_gpu_compiler compiler, struct hone_words *options,
                            struct hone_words *architectures)
{
    struct hone_words given = {0};
    hone_words_add_options(&given, source, target);
    struct hone_gpu_options translated = hone_gpu_options_translate(given.items, given.count, compiler, &given.arena);
    hone_words_add_all(options, translated.words);
    hone_words_add_all(architectures, translated.architectures);
    hone_words_free(&given);
}
