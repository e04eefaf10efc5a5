/* A backend with an open device, a scratch folder, and short ways to use them in a test. A call that fails here
 * fails the test, showing the error. */
#ifndef HONE_TESTS_CONFORMANCE_BENCH_H
#define HONE_TESTS_CONFORMANCE_BENCH_H

#include "backends/backend.h"
#include "tests/support/unit.h"

enum {
    EXIT_SKIPPED = 77,
};

struct bench {
    const struct hone_backend *backend;
    const struct hone_compiler_ops *compiler;
    const struct hone_device_ops *ops;
    struct hone_device_info info;
    struct hone_device *device;
    struct hone_target target;
    struct hone_error error;
};

/* Loads the compiler and makes the scratch folder. They print why, if the backend or its device is not there. */
bool bench_start(struct bench *bench, const char *backend);
bool bench_open(struct bench *bench);
void bench_stop(struct bench *bench);

/* The `main` of a program that takes a backend and an architecture, and needs no device. */
int bench_run_compiler_tests(struct bench *bench, int argc, char **argv, const struct CMUnitTest *tests, size_t count);

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A source in the file "user.src" with one kernel, and with parameters named T and U. */
struct hone_source source_of(enum hone_language language, const char *text, const char *const *kernel);

void expect_done(struct bench *bench, bool done);
void expect_fault(struct bench *bench, bool done, enum hone_fault fault, const char *part);

/* The caller frees the binary. */
struct hone_binary expect_compiled(struct bench *bench, struct hone_source source);
void expect_accepted(struct bench *bench, struct hone_source source);
/* A formal is written as a letter for its kind and its size, and kernels are parted by semicolons: "p8 i4; f8 b12". */
void expect_formals(struct bench *bench, struct hone_source source, const char *expected);
void expect_rejected(struct bench *bench, struct hone_source source, const char *part);

struct hone_module *load_binary(struct bench *bench, const struct hone_binary *binary);
struct hone_kernel *find_kernel(struct bench *bench, struct hone_module *module, const char *lowered_name,
                                struct hone_kernel_info *info);

/* A buffer that holds a copy of `data`. */
struct hone_buffer *buffer_of(struct bench *bench, const void *data, uint64_t bytes);

/* Downloads the buffer and releases it. */
void take_back(struct bench *bench, struct hone_buffer *buffer, void *data, uint64_t bytes);

#define BUFFER(memory) ((struct hone_operand){.kind = HONE_OPERAND_BUFFER, .address = {(memory), 0}})
#define VALUE(operand_kind, type, ...) \
    ((struct hone_operand){.kind = HONE_OPERAND_##operand_kind, .value = &(type){__VA_ARGS__}, .bytes = sizeof(type)})
#define SHAPE(blocks, threads) ((struct hone_shape){.grid = {(blocks), 1, 1}, .block = {(threads), 1, 1}})

/* Yields whether the launch was accepted. */
#define LAUNCH(bench, kernel, shape, ...)                                                           \
    (bench)->ops->launch((bench)->device, (kernel), &(shape), (struct hone_operand[]){__VA_ARGS__}, \
                         sizeof((struct hone_operand[]){__VA_ARGS__}) / sizeof(struct hone_operand), &(bench)->error)

size_t count_entries(const char *folder);

#endif
