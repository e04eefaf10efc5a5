#ifndef HONE_CORE_BASE_SIZE_H
#define HONE_CORE_BASE_SIZE_H

#include <stdbool.h>
#include <stdint.h>

/* Reads bytes as people write them: "4096", "500M", "1.5G". The units are powers of 1024. */
bool hone_size_parse(const char *text, uint64_t *bytes);

struct hone_size_label {
    char text[32];
};

/* "512 bytes", "1.5 GiB" */
struct hone_size_label hone_size_label(uint64_t bytes);

#endif
