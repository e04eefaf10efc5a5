/* Finding values quickly. */
#ifndef HONE_CORE_EXPR_VALUE_SET_H
#define HONE_CORE_EXPR_VALUE_SET_H

#include "core/base/keyset.h"
#include "core/expr/value.h"

/* An empty set of numbers, strings and shapes, in which 1, 1.0 and true are one value. hone_keyset_clear frees it. */
struct hone_keyset hone_value_set(void);

/* As hone_keyset_add and hone_keyset_find. */
size_t hone_value_set_add(struct hone_keyset *set, struct hone_value value, bool *added);
size_t hone_value_set_find(const struct hone_keyset *set, struct hone_value value);

#endif
