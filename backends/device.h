/* The interface of a device module. It is thin: checking, timing and launch legality are written once, above it.
 *
 * A device has one queue, which runs in order. "Queued" calls may return before their work is done, and never wait for
 * earlier work, so they are safe behind a shut gate. Any call may report the fault of earlier work, as
 * HONE_FAULT_DEVICE; after that only `close` is allowed. */
#ifndef HONE_BACKENDS_DEVICE_H
#define HONE_BACKENDS_DEVICE_H

#include "core/problem/shape.h"
#include "core/problem/source.h"
#include "core/problem/tensor_map.h"

struct hone_device;
struct hone_buffer;
struct hone_module;
struct hone_kernel;

enum {
    HONE_BUFFER_ALIGNMENT = 4096, /* of the offset of a buffer that is passed to a kernel */
    HONE_GPU_PAGE_BYTES = 2 << 20,
    HONE_EVENT_COUNT = 4096,
};

/* A place in device memory. */
struct hone_address {
    struct hone_buffer *buffer;
    uint64_t offset;
};

/* An argument of a launch: a pointer to `address`, from which the kernel may reach to the buffer's end; or `bytes`
 * bytes at `value`, which the launch copies; or `bytes` of local memory. */
struct hone_operand {
    enum hone_operand_kind kind;
    struct hone_address address;
    const void *value;
    uint64_t bytes;
};

struct hone_kernel_info {
    uint32_t registers;     /* of a thread */
    uint64_t shared_bytes;  /* static */
    uint64_t local_bytes;   /* of a thread: stack and spills */
    uint64_t block_threads; /* the largest block that its registers and launch bounds allow; 0 for no limit */
};

/* How much of a launch fits on the device at once. */
struct hone_residency {
    uint64_t blocks;         /* resident together on the whole device: the limit of a cooperative grid */
    uint64_t cluster_blocks; /* the largest cluster; 0 without clusters, or for a shape that has none */
};

/* A reading that the device cannot give is NaN. */
struct hone_sensors {
    double energy_j; /* a counter that only grows */
    double power_w, clock_mhz, memory_clock_mhz, temperature_c;
    bool throttled; /* by heat or by a hardware brake, at this moment */
};

struct hone_device_ops {
    /* These need no open device, though `describe` may open its own for a moment. `count` fails with
     * HONE_FAULT_UNAVAILABLE and the reason, rather than give 0. */
    bool (*count)(uint32_t *count, struct hone_error *error);
    bool (*describe)(uint32_t index, struct hone_device_info *info, struct hone_error *error);

    struct hone_device *(*open)(uint32_t index, struct hone_error *error);
    void (*close)(struct hone_device *device); /* after its buffers and modules have been released */

    /* A buffer starts a mapping of its own, which ends with the buffer's last page: a page is HONE_GPU_PAGE_BYTES on a
     * GPU, and the system's on a CPU. An access before or after the mapping faults, as far out as hone_margin_bytes
     * says. OpenCL on a GPU, and a GPU whose driver cannot reserve addresses, give plain memory with no such promise.
     * The contents are undefined, and a released buffer's address may come again. Too little memory is
     * HONE_FAULT_REFUSED, here and in `allocate_mapped`. */
    struct hone_buffer *(*allocate)(struct hone_device *device, uint64_t bytes, struct hone_error *error);
    /* Pinned host memory of any size, with no margins, that kernels and `copy` can use. A running kernel sees the host
     * change it, as the gate needs. NULL in a backend that times without a gate. */
    struct hone_buffer *(*allocate_mapped)(struct hone_device *device, uint64_t bytes, void **host,
                                           struct hone_error *error);
    void (*release)(struct hone_device *device, struct hone_buffer *buffer);

    /* `upload` and `download` wait for the queue and for their copy; `copy` is queued. */
    bool (*upload)(struct hone_device *device, struct hone_address to, const void *from, uint64_t bytes,
                   struct hone_error *error);
    bool (*download)(struct hone_device *device, void *to, struct hone_address from, uint64_t bytes,
                     struct hone_error *error);
    bool (*copy)(struct hone_device *device, struct hone_address to, struct hone_address from, uint64_t bytes,
                 struct hone_error *error);

    /* An address as a kernel holds it. NULL in OpenCL, where no problem has a pointer in a struct. */
    uint64_t (*pointer)(struct hone_address address);
    /* Writes HONE_TENSOR_MAP_BYTES, or fails with HONE_FAULT_REFUSED. NULL in a backend without tensor maps. */
    bool (*encode_tensor_map)(struct hone_device *device, const struct hone_tensor_map *map,
                              struct hone_address address, void *encoded, struct hone_error *error);

    /* An image that the device cannot take, or a name that is not in it, is HONE_FAULT_REFUSED. A kernel is wholly
     * loaded when `kernel` returns, and lives as long as its module. */
    struct hone_module *(*load)(struct hone_device *device, const struct hone_binary *binary, struct hone_error *error);
    void (*unload)(struct hone_device *device, struct hone_module *module);
    struct hone_kernel *(*kernel)(struct hone_device *device, struct hone_module *module, const char *lowered_name,
                                  struct hone_kernel_info *info, struct hone_error *error);

    /* A module's variable as a buffer that lives as long as the module; NULL if there is none. `bytes` is its size. */
    struct hone_buffer *(*symbol)(struct hone_device *device, struct hone_module *module, const char *lowered_name,
                                  uint64_t *bytes);

    /* Makes the opt-ins that `shape` needs (shared memory, large clusters) and says how much of it fits. It comes
     * before a launch whose shape has shared memory, a cluster or is cooperative. */
    bool (*prepare)(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                    struct hone_residency *residency, struct hone_error *error);

    /* Queued. The operands must fit the kernel's signature, if the binary has it. A launch that the driver does not
     * accept is HONE_FAULT_REFUSED.
     *
     * For a launcher it is a call of the user's function, which may wait for the queue. All work that it starts, on
     * any stream, takes this place in the queue. An error that it returns or leaves is HONE_FAULT_REFUSED. */
    bool (*launch)(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                   const struct hone_operand *operands, uint32_t operand_count, struct hone_error *error);

    /* Queued: sets event number `event`, below HONE_EVENT_COUNT. After `finish`, `elapsed` is the time of the
     * launches between two events. */
    bool (*mark)(struct hone_device *device, uint32_t event, struct hone_error *error);
    bool (*elapsed)(struct hone_device *device, uint32_t from, uint32_t to, double *time_ms, struct hone_error *error);

    /* The sum of the times that launches have returned between that event and the one that was set before it. NULL
     * except on the host. There a launch that returns no valid time is HONE_FAULT_REFUSED. */
    bool (*returned)(struct hone_device *device, uint32_t event, double *time_ms, struct hone_error *error);

    /* Waits for the queue. */
    bool (*finish)(struct hone_device *device, struct hone_error *error);

    /* Only reads. NULL in a backend without sensors; HONE_FAULT_UNAVAILABLE if their library is missing. */
    bool (*sense)(struct hone_device *device, struct hone_sensors *sensors, struct hone_error *error);

    /* Whether launchers have leaked so much memory, or changed such settings, that later points need a new process.
     * NULL in a backend without launchers. */
    bool (*is_spoilt)(struct hone_device *device);
};

#endif
