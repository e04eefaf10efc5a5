#include "io/export/header/type_macro.h"

#include "core/problem/types.h"

static const char *const compilers[] = {"#if defined(__HIP__)", "#elif defined(__CUDACC__)", "#else"};

/* A host compiler has no 8-bit floats of its own, and CUDA's header for them serves it too. */
static const char *const type_names[HONE_TYPE_KIND_COUNT][HONE_COUNT_OF(compilers)] = {
    [HONE_TYPE_E4M3] = {"__hip_fp8_e4m3", "__nv_fp8_e4m3", "__nv_fp8_e4m3"},
    [HONE_TYPE_E5M2] = {"__hip_fp8_e5m2", "__nv_fp8_e5m2", "__nv_fp8_e5m2"},
    [HONE_TYPE_HALF] = {"__half", "__half", "_Float16"},
    [HONE_TYPE_BFLOAT16] = {"hip_bfloat16", "__nv_bfloat16", "__bf16"},
    [HONE_TYPE_FLOAT32] = {"float", "float", "float"},
    [HONE_TYPE_FLOAT64] = {"double", "double", "double"},
};

static const char *type_name(struct hone_value value, size_t compiler)
{
    struct hone_type type;
    bool is_scalar = value.kind == HONE_VALUE_STRING && hone_type_parse(value.string, &type) && type.lanes == 1;
    return is_scalar ? type_names[type.kind][compiler] : NULL;
}

/* It is a macro, as the header must compile where those types are unknown. */
void hone_define_type_macro(const struct hone_dimension *dimension, const char *macro, const char *helper,
                            const char *const *literals, struct hone_bytes *text)
{
    for (hone_choice c = 0; c < dimension->count; c++)
        if (!type_name(dimension->values[c], 0))
            return;
    hone_bytes_printf(text,
                      "#ifdef __cplusplus\n"
                      "template <bool hone_is_first, class hone_first, class hone_second> struct %s {\n"
                      "    typedef hone_first type;\n};\n"
                      "template <class hone_first, class hone_second> struct %s<false, hone_first, hone_second> {\n"
                      "    typedef hone_second type;\n};\n",
                      helper, helper);
    for (size_t compiler = 0; compiler < HONE_COUNT_OF(compilers); compiler++) {
        hone_bytes_printf(text, "%s\n#define %s(hone_value)", compilers[compiler], macro);
        for (hone_choice c = 0; c < dimension->count; c++)
            hone_bytes_printf(text, " \\\n    typename %s<(hone_value) == %s, %s,", helper, literals[c],
                              type_name(dimension->values[c], compiler));
        hone_bytes_puts(text, " \\\n    void");
        for (hone_choice c = 0; c < dimension->count; c++)
            hone_bytes_puts(text, ">::type");
        hone_bytes_puts(text, "\n");
    }
    hone_bytes_puts(text, "#endif\n#endif\n\n");
}
