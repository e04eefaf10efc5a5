/* What a kernel uses of its module, in real cubins. */
#include <nvrtc.h>
#include <stdlib.h>

#include "backends/cuda/capture/usage.h"
#include "tests/support/unit.h"

extern const char hone_usage_source[];

static struct hone_bytes compile(const char *arch, const char *linking)
{
    nvrtcProgram program;
    size_t size;
    struct hone_bytes cubin = {0};
    assert_int_equal(nvrtcCreateProgram(&program, hone_usage_source, "usage.cu", 0, NULL, NULL), NVRTC_SUCCESS);
    assert_int_equal(nvrtcCompileProgram(program, 2, (const char *[]){arch, linking}), NVRTC_SUCCESS);
    nvrtcGetCUBINSize(program, &size);
    nvrtcGetCUBIN(program, hone_bytes_extend(&cubin, size));
    nvrtcDestroyProgram(&program);
    return cubin;
}

/* Gives whether the kernel uses the variable, which must be listed. */
static bool uses(const struct hone_bytes *cubin, const char *kernel, const char *variable)
{
    struct hone_kernel_usage usage;
    assert_true(hone_kernel_usage_read(cubin, kernel, &usage));
    size_t i = 0;
    while (i < usage.variable_count && strcmp(usage.variables[i].mangled, variable) != 0)
        i++;
    assert_true(i < usage.variable_count);
    bool is_used = usage.variables[i].is_used;
    assert_int_equal(usage.variables[i].is_constant, strcmp(variable, "weights") == 0);
    assert_int_equal(usage.has_textures, strcmp(kernel, "samples") == 0 || strcmp(kernel, "stores") == 0);
    free(usage.variables);
    return is_used;
}

static void check(const char *arch, const char *linking)
{
    struct hone_bytes cubin = compile(arch, linking);
    assert_false(uses(&cubin, "plain", "first"));
    assert_true(uses(&cubin, "plain", "weights"));
    assert_true(uses(&cubin, "direct", "first"));
    assert_false(uses(&cubin, "direct", "after"));
    assert_true(uses(&cubin, "prints", "first"));
    assert_false(uses(&cubin, "prints", "before"));
    assert_true(uses(&cubin, "picks", "before") && uses(&cubin, "picks", "between") && uses(&cubin, "picks", "after"));
    assert_true(uses(&cubin, "calls", "second"));
    assert_false(uses(&cubin, "calls", "before"));
    assert_true(uses(&cubin, "dispatches", "chosen"));
    assert_true(uses(&cubin, "dispatches", "second"));
    assert_true(uses(&cubin, "others", "before") && uses(&cubin, "others", "between") &&
                uses(&cubin, "others", "after"));
    assert_false(uses(&cubin, "samples", "first"));
    assert_false(uses(&cubin, "stores", "first"));
    struct hone_kernel_usage usage;
    assert_false(hone_kernel_usage_read(&cubin, "absent", &usage));
    assert_true(hone_kernel_usage_read(&cubin, "dispatches", &usage));
    assert_int_equal(usage.variable_count, 7);
    for (const struct hone_module_variable *v = usage.variables; v < usage.variables + usage.variable_count; v++)
        assert_int_equal(v->holds_function, strcmp(v->mangled, "chosen") == 0 && strcmp(linking, "-rdc=true") == 0);
    free(usage.variables);
    hone_bytes_free(&cubin);
}

TEST(a_whole_program_for_each_generation)
{
    int major, minor;
    nvrtcVersion(&major, &minor);
    check("-arch=sm_75", "-rdc=false");
    check("-arch=sm_90", "-rdc=false");
    if (major * 100 + minor >= 1208)
        check("-arch=sm_120", "-rdc=false");
}

TEST(separate_compilation)
{
    check("-arch=sm_90", "-rdc=true");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_program_for_each_generation),
        cmocka_unit_test(separate_compilation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
