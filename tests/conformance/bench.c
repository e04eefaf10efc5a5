#include "tests/conformance/bench.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static bool explain(const struct bench *bench, bool done)
{
    if (!done)
        printf("skipped: %s\n", bench->error.message);
    return done;
}

bool bench_start(struct bench *bench, const char *backend)
{
    bench->backend = hone_backend_named(backend, &bench->error);
    bench->compiler = bench->backend ? hone_backend_compiler(bench->backend, &bench->error) : NULL;
    if (!explain(bench, bench->compiler))
        return false;
    const char *temporary = getenv("TMPDIR");
    char *scratch = hone_format("%s/hone-test-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch))
        abort();
    setenv("TMPDIR", scratch, 1);
    bench->target = (struct hone_target){.arch = bench->info.arch, .scratch = scratch};
    return true;
}

bool bench_open(struct bench *bench)
{
    bench->ops = hone_backend_device(bench->backend, &bench->error);
    uint32_t count;
    if (!explain(bench, bench->ops && bench->ops->count(&count, &bench->error)))
        return false;
    if (bench->ops->describe(0, &bench->info, &bench->error))
        bench->device = bench->ops->open(0, &bench->error);
    if (!bench->device) {
        printf("the device is there, but fails: %s\n", bench->error.message);
        exit(EXIT_FAILURE);
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void bench_stop(struct bench *bench)
{
    if (bench->device)
        bench->ops->close(bench->device);
    if (bench->target.scratch)
        nftw(bench->target.scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free((void *)bench->target.scratch);
}

int bench_run_compiler_tests(struct bench *bench, int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    if (argc != 3 || !bench_start(bench, argv[1]))
        return EXIT_SKIPPED;
    bench->target.arch = argv[2];
    int failures = _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
    bench_stop(bench);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

struct hone_source source_of(enum hone_language language, const char *text, const char *const *kernel)
{
    return (struct hone_source){
        .language = language,
        .path = "user.src",
        .prologue = "",
        .macros = "#define T 3\n#define U 2\n#line 1 \"user.src\"\n",
        .text = text,
        .kernels = kernel,
        .kernel_count = 1,
    };
}

void expect_done(struct bench *bench, bool done)
{
    if (!done)
        fail_msg("%s", bench->error.message);
}

void expect_fault(struct bench *bench, bool done, enum hone_fault fault, const char *part)
{
    assert_false(done);
    assert_contains(bench->error.message, part);
    assert_int_equal(bench->error.fault, fault);
}

struct hone_binary expect_compiled(struct bench *bench, struct hone_source source)
{
    struct hone_binary binary = {0};
    expect_done(bench, bench->compiler->compile(&source, &bench->target, &binary, &bench->error));
    if (!binary.compiled)
        fail_msg("%s", hone_bytes_text(&binary.log));
    assert_true(binary.image.size > 0);
    assert_non_null(hone_binary_name(&binary, source.kernel_count + source.symbol_count - 1));
    return binary;
}

void expect_accepted(struct bench *bench, struct hone_source source)
{
    struct hone_binary binary = expect_compiled(bench, source);
    assert_string_equal(hone_bytes_text(&binary.log), "");
    hone_binary_free(&binary);
}

void expect_formals(struct bench *bench, struct hone_source source, const char *expected)
{
    struct hone_binary binary = expect_compiled(bench, source);
    assert_string_equal(hone_bytes_text(&binary.log), "");
    struct hone_arena arena = {0};
    struct hone_bytes text = {0};
    for (uint32_t k = 0; k < source.kernel_count; k++) {
        const struct hone_signature *signature =
            hone_signatures_find(&binary.signatures, hone_binary_name(&binary, k), &arena);
        hone_bytes_printf(&text, "%s%s", k ? "; " : "", signature ? "" : "unknown");
        for (uint32_t i = 0; signature && i < signature->count; i++)
            hone_bytes_printf(&text, "%s%c%u", i ? " " : "", "pifb"[signature->formals[i].kind],
                              signature -> formals[i].bytes);
    }
    assert_string_equal(hone_bytes_text(&text), expected);
    hone_bytes_free(&text);
    hone_arena_clear(&arena);
    hone_binary_free(&binary);
}

void expect_rejected(struct bench *bench, struct hone_source source, const char *part)
{
    struct hone_binary binary = {0};
    expect_done(bench, bench->compiler->compile(&source, &bench->target, &binary, &bench->error));
    assert_false(binary.compiled);
    assert_contains(hone_bytes_text(&binary.log), part);
    hone_binary_free(&binary);
}

struct hone_module *load_binary(struct bench *bench, const struct hone_binary *binary)
{
    struct hone_module *module = bench->ops->load(bench->device, binary, &bench->error);
    expect_done(bench, module);
    return module;
}

struct hone_kernel *find_kernel(struct bench *bench, struct hone_module *module, const char *lowered_name,
                                struct hone_kernel_info *info)
{
    struct hone_kernel_info unused;
    struct hone_kernel *kernel =
        bench->ops->kernel(bench->device, module, lowered_name, info ? info : &unused, &bench->error);
    expect_done(bench, kernel);
    return kernel;
}

struct hone_buffer *buffer_of(struct bench *bench, const void *data, uint64_t bytes)
{
    struct hone_buffer *buffer = bench->ops->allocate(bench->device, bytes, &bench->error);
    expect_done(bench, buffer && bench->ops->upload(bench->device, (struct hone_address){buffer, 0}, data, bytes,
                                                    &bench->error));
    return buffer;
}

void take_back(struct bench *bench, struct hone_buffer *buffer, void *data, uint64_t bytes)
{
    expect_done(bench,
                bench->ops->download(bench->device, data, (struct hone_address){buffer, 0}, bytes, &bench->error));
    bench->ops->release(bench->device, buffer);
}

size_t count_entries(const char *folder)
{
    size_t count = 0;
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        count += entry->d_name[0] != '.';
    if (entries)
        closedir(entries);
    return count;
}
