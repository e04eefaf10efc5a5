/* Builds an OpenCL program to the vendor's binary, which the runner then loads without compiling the source. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/common/compiling.h"
#include "backends/opencl/opencl.h"

/* OpenCL refuses a program with no text at all. */
#define PRELUDE "\n"

static bool opencl_version(enum hone_language language, const struct hone_target *target, struct hone_bytes *text,
                           struct hone_error *error)
{
    (void)language;
    cl_device_id device;
    if (!hone_opencl_find(target->device_index, &device, error))
        return false;
    char dialect[64] = "OpenCL C", driver[48] = "";
    hone_opencl_text(device, CL_DEVICE_OPENCL_C_VERSION, dialect, sizeof dialect);
    hone_opencl_text(device, CL_DRIVER_VERSION, driver, sizeof driver);
    size_t length = strlen(dialect);
    hone_bytes_printf(text, "%.*s, driver %s", (int)length - (dialect[length - 1] == ' '), dialect, driver);
    return true;
}

/* Making a context takes longer than most compiles, and PoCL reads its whole library again for each. So a process
 * keeps the one for its device; it holds nothing of any source. */
static cl_context lasting_context(cl_device_id device, struct hone_error *error)
{
    static cl_device_id owner;
    static cl_context context;
    if (context && owner != device)
        clReleaseContext(context);
    if (!context || owner != device)
        context = hone_opencl_context(device, error);
    owner = device;
    return context;
}

/* The size and kind of "uint" or "float4". A typedef keeps its own name, which tells nothing. */
static struct hone_formal formal_of_type(const char *name)
{
    static const struct {
        const char *name;
        enum hone_operand_kind kind;
        uint32_t bytes;
    } scalars[] = {
        {"char", HONE_OPERAND_INTEGER, 1}, {"short", HONE_OPERAND_INTEGER, 2}, {"int", HONE_OPERAND_INTEGER, 4},
        {"long", HONE_OPERAND_INTEGER, 8}, {"half", HONE_OPERAND_FLOAT, 2},    {"float", HONE_OPERAND_FLOAT, 4},
        {"double", HONE_OPERAND_FLOAT, 8},
    };
    name += *name == 'u';
    for (size_t i = 0; i < HONE_COUNT_OF(scalars); i++) {
        if (!hone_starts_with(name, scalars[i].name))
            continue;
        char *end;
        unsigned long lanes = strtoul(name + strlen(scalars[i].name), &end, 10);
        if (!*end && !lanes)
            return (struct hone_formal){scalars[i].kind, .bytes = scalars[i].bytes};
        if (!*end && (lanes == 2 || lanes == 3 || lanes == 4 || lanes == 8 || lanes == 16))
            return (struct hone_formal){HONE_OPERAND_BYTES,
                                        .bytes = scalars[i].bytes * (uint32_t)(lanes + (lanes == 3))};
    }
    return (struct hone_formal){.kind = HONE_OPERAND_BYTES};
}

static struct hone_formal read_formal(cl_kernel kernel, cl_uint index)
{
    cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_PRIVATE;
    char type[256] = "";
    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL) == CL_SUCCESS)
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return formal_of_type(type);
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return (struct hone_formal){.kind = HONE_OPERAND_LOCAL};
    return (struct hone_formal){HONE_OPERAND_BUFFER, .bytes = sizeof(void *)};
}

static void add_signature(cl_kernel kernel, const char *name, struct hone_binary *binary)
{
    struct hone_signature signature;
    if (clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof signature.count, &signature.count, NULL) != CL_SUCCESS)
        return;
    signature.formals = hone_alloc(signature.count, sizeof *signature.formals);
    for (uint32_t i = 0; i < signature.count; i++)
        signature.formals[i] = read_formal(kernel, i);
    hone_signatures_add(&binary->signatures, name, signature);
    free(signature.formals);
}

static void find_names(cl_program program, const struct hone_source *source, struct hone_binary *binary)
{
    for (uint32_t i = 0; i < source->kernel_count; i++) {
        cl_kernel kernel = clCreateKernel(program, source->kernels[i], NULL);
        if (!kernel) {
            char names[512] = "";
            clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL);
            hone_binary_reject(binary, source, "there is no kernel \"%s\"%s%s", source->kernels[i],
                               *names ? ", only " : "", names);
            return;
        }
        hone_binary_add_name(binary, source->kernels[i]);
        add_signature(kernel, source->kernels[i], binary);
        clReleaseKernel(kernel);
    }
    if (source->symbol_count)
        hone_binary_reject(binary, source, "OpenCL cannot fill the variable \"%s\"; pass it as a __constant argument",
                           source->symbols[0]);
}

/* OpenCL's own options and the vendors' start with "-cl-", and a value may follow as a word of its own. */
static void put_load_options(const struct hone_source *source, struct hone_bytes *image)
{
    bool is_kept = false;
    for (uint32_t i = 0; i < source->option_count; i++)
        for (const char *word = source->options[i]; *(word += strspn(word, " \t"));) {
            int length = (int)strcspn(word, " \t");
            is_kept = hone_starts_with(word, "-cl-") || (is_kept && *word != '-');
            if (is_kept)
                hone_bytes_printf(image, "%.*s ", length, word);
            word += length;
        }
    hone_bytes_append(image, "", 1);
}

static bool read_binary(cl_program program, struct hone_binary *binary, struct hone_error *error)
{
    size_t size = 0;
    cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    char *bytes = hone_bytes_extend(&binary->image, size);
    if (status == CL_SUCCESS)
        status = size ? clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL) : CL_INVALID_BINARY;
    binary->compiled = status == CL_SUCCESS;
    return hone_opencl_check(status, HONE_FAULT_SYSTEM, "get the compiled OpenCL program", error);
}

static void read_log(cl_program program, cl_device_id device, struct hone_bytes *log)
{
    size_t size = 0;
    if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS || !size)
        return;
    char *text = hone_bytes_extend(log, size);
    bool read = clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, text, NULL) == CL_SUCCESS;
    size = read ? strnlen(text, size) : 0;
    hone_bytes_truncate(log, size);
    if (strspn(text, " \n") == size)
        hone_bytes_truncate(log, 0);
}

static void relocate_log(const struct hone_source *source, const struct hone_target *target, struct hone_bytes *log)
{
    struct hone_bytes text = {0};
    hone_source_join(source, PRELUDE, &text);
    hone_log_relocate(log, "<kernel>", text.data);
    for (uint32_t i = 0; i < source->header_count; i++) {
        hone_bytes_truncate(&text, 0);
        hone_bytes_printf(&text, "%s/%s", target->scratch, source->headers[i].name);
        hone_log_relocate(log, text.data, source->headers[i].text);
    }
    hone_bytes_free(&text);
}

/* PoCL looks for a header in the working folder first, so the build is in the scratch folder. It also splits a path at
 * a space, quoted or not, so such a folder is given as a link. */
static cl_int build_with(const char *first_option, cl_program program, cl_device_id device,
                         const struct hone_source *source, const struct hone_target *target, struct hone_bytes *log)
{
    struct hone_bytes options = {0};
    struct hone_words words = {0};
    struct hone_scratch links = {.folder = "."};
    hone_words_add(&words, hone_arena_format(&words.arena, "-I%s", target->scratch));
    hone_words_add_options(&words, source, target);
    hone_bytes_puts(&options, first_option);
    char home[PATH_MAX];
    bool has_moved = getcwd(home, sizeof home) && chdir(target->scratch) == 0;
    for (const char **word = words.items; *word; word++) {
        const char *folder = !hone_starts_with(*word, "-I") ? NULL : (*word)[2] || !word[1] ? *word + 2 : *++word;
        if (folder && has_moved && *folder != '/')
            folder = hone_arena_format(&words.arena, "%s/%s", home, folder);
        const char *link = hone_arena_format(&words.arena, "hone_folder_%td", word - words.items);
        if (folder && has_moved && strchr(folder, ' ') && symlink(folder, hone_scratch_path(&links, link)) == 0)
            folder = link;
        hone_bytes_printf(&options, "%s%s ", folder ? "-I" : "", folder ? folder : *word);
    }
    hone_words_free(&words);
    cl_int status = clBuildProgram(program, 1, &device, options.data, NULL, NULL);
    hone_scratch_clear(&links);
    if (has_moved && chdir(home) != 0)
        status = CL_INVALID_OPERATION;
    hone_bytes_free(&options);
    hone_bytes_truncate(log, 0);
    read_log(program, device, log);
    return status;
}

static bool build(cl_program program, cl_device_id device, const struct hone_source *source,
                  const struct hone_target *target, struct hone_binary *binary, struct hone_error *error)
{
    cl_int status = build_with("-cl-kernel-arg-info ", program, device, source, target, &binary->log);
    /* NVIDIA's compiler describes a kernel with no arguments in PTX that it cannot read back. */
    if (status != CL_SUCCESS && strstr(hone_bytes_text(&binary->log), "Parsing error near '}'"))
        status = build_with("", program, device, source, target, &binary->log);
    relocate_log(source, target, &binary->log);

    if (status == CL_SUCCESS) {
        put_load_options(source, &binary->image);
        if (!read_binary(program, binary, error))
            return false;
        find_names(program, source, binary);
        return true;
    }
    if (status == CL_INVALID_BUILD_OPTIONS)
        hone_binary_reject(binary, source, "the OpenCL compiler does not take these CompilerOptions");
    else if (status != CL_BUILD_PROGRAM_FAILURE && status != CL_INVALID_BINARY)
        return hone_opencl_check(status, HONE_FAULT_SYSTEM, "run the OpenCL compiler", error);
    else if (!binary->log.size)
        hone_binary_reject(binary, source, "the OpenCL compiler failed and gave no reason");
    return hone_check_room(target, hone_bytes_text(&binary->log), error);
}

static cl_program create_program(const struct hone_source *source, cl_device_id device, struct hone_error *error)
{
    cl_context context = lasting_context(device, error);
    if (!context)
        return NULL;
    struct hone_bytes text = {0};
    hone_source_join(source, PRELUDE, &text);
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){text.data}, NULL, &status);
    hone_bytes_free(&text);
    return hone_opencl_check(status, HONE_FAULT_SYSTEM, "make an OpenCL program", error) ? program : NULL;
}

static bool opencl_compile(const struct hone_source *source, const struct hone_target *target,
                           struct hone_binary *binary, struct hone_error *error)
{
    cl_device_id device;
    cl_program program =
        hone_opencl_find(target->device_index, &device, error) ? create_program(source, device, error) : NULL;
    if (!program)
        return false;
    struct hone_scratch scratch = {.folder = target->scratch};
    bool done =
        hone_scratch_write_headers(&scratch, source, error) && build(program, device, source, target, binary, error);
    hone_scratch_clear(&scratch);
    clReleaseProgram(program);
    return done;
}

/* A device starts with the address of its driver's table of functions. PoCL's version names the processor. */
static bool opencl_describe(const struct hone_source *source, const struct hone_target *target,
                            struct hone_toolchain *toolchain)
{
    (void)source;
    static const cl_device_info properties[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
                                                CL_DEVICE_EXTENSIONS};
    cl_device_id device;
    if (!hone_opencl_find(target->device_index, &device, &(struct hone_error){0}))
        return false;
    for (size_t i = 0; i < HONE_COUNT_OF(properties); i++) {
        char text[8192] = "";
        hone_opencl_text(device, properties[i], text, sizeof text);
        hone_put_text(&toolchain->identity, text);
    }
    hone_toolchain_add_library(toolchain, properties);
    hone_toolchain_add_library(toolchain, *(const void *const *)device);
    hone_toolchain_add_variables(toolchain, "@(POCL_!(CACHE_DIR*)|AMD_OCL_*|IGC_*|CL_CONFIG_*|RUSTICL_*|CPATH)");
    return true;
}

const struct hone_compiler_ops hone_opencl_compiler = {
    .describe = opencl_describe, .version = opencl_version, .compile = opencl_compile};
