#include "io/problem/reader.h"

#define SIZE_KEYS                                                                                                   \
    "LocalSize", "GlobalSize", "GlobalSizeType", "ProblemSize", "GridDivX", "GridDivY", "GridDivZ", "SharedMemory", \
        "ClusterSize", "Cooperative", "Dependent"
#define PROGRAM_KEYS                                                                                                  \
    "Language", "KernelFile", "KernelName", "Launcher", "KernelTypeNames", "Compiler", "CompilerOptions", "Launches", \
        "Arguments"
#define FILL_KEYS "FillType", "FillValue", "FillRange", "DataSource", "Dataset", "RandomSeed"

const char *const hone_keys_problem[] = {"$schema",
                                         "General",
                                         "BenchmarkConfig",
                                         "ConfigurationSpace",
                                         "KernelSpecification",
                                         "Workloads",
                                         "Search",
                                         "Budget",
                                         "Metrics",
                                         "Objective",
                                         NULL};
const char *const hone_keys_space[] = {"TuningParameters", "Conditions", NULL};
const char *const hone_keys_parameter[] = {"Name",          "Type", "Values",   "Default",       "Macro", "Replace",
                                           "ChangesOutput", "Kind", "Spelling", "ReferenceType", NULL};
const char *const hone_keys_condition[] = {"Expression", "Parameters", NULL};
const char *const hone_keys_workload[] = {"Name",  "Kind",    "Values", "Weights", "Spelling", "TypeSize",
                                          "Macro", "Replace", "Select", "Parts",   NULL};
const char *const hone_keys_search[] = {"Name", "Attributes", NULL};
const char *const hone_keys_attribute[] = {"Name", "Value", NULL};
const char *const hone_keys_budget[] = {"Type", "BudgetValue", NULL};
const char *const hone_keys_objective[] = {"Name", "Direction", NULL};
const char *const hone_keys_specification[] = {
    PROGRAM_KEYS,      SIZE_KEYS,       "Defines",         "ReturnsTime", "ReferenceArguments",
    "ReferenceKernel", "Baseline",      "CapturedOutputs", "Device",      "Profiling",
    "SimulationInput", "BenchmarkName", "Stream",          "Misc",        NULL};
const char *const hone_keys_reference[] = {PROGRAM_KEYS, SIZE_KEYS, NULL};
const char *const hone_keys_launch[] = {"KernelFile", "KernelName", "Launcher", "KernelTypeNames",
                                        "Arguments",  "When",       SIZE_KEYS,  NULL};
const char *const hone_keys_group[] = {"Launches", "Repeat", "Index", "Swap", "When", NULL};
const char *const hone_launch_size_keys[] = {SIZE_KEYS, NULL};
const char *const hone_keys_sizes[] = {"X", "Y", "Z", NULL};
const char *const hone_keys_argument[] = {"Name",       "Type",   "TypeSize",  "Size",    "MemoryType", "MemType",
                                          "AccessType", "Output", "Check",     "Passed",  "Fields",     "FieldOffset",
                                          "View",       "Offset", "TensorMap", FILL_KEYS, NULL};
const char *const hone_fill_keys[] = {FILL_KEYS, NULL};
const char *const hone_keys_tensor_map[] = {"Sizes",       "Strides", "Box", "ElementStrides", "Swizzle", "Interleave",
                                            "L2Promotion", "NanFill", NULL};
const char *const hone_keys_check[] = {"Relative", "Absolute", "MaxRelativeError", "MaxMismatches", "Count",
                                       "Reduce",   NULL};
const char *const hone_keys_expected[] = {"Name",    "TargetName", "ValidationMethod", "ValidationThreshold",
                                          FILL_KEYS, NULL};
