/* A buffer of the host device, whose memory tests reach directly. */
#ifndef HONE_BACKENDS_HOST_HOST_H
#define HONE_BACKENDS_HOST_HOST_H

#include "backends/backend.h"
#include "backends/common/pages.h"

struct hone_buffer {
    struct hone_pages pages; /* a symbol has no margins */
};

#endif
