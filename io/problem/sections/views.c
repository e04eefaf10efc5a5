/* Arguments that point into a vector: View, Offset and TensorMap. */
#include "core/problem/tensor_map.h"
#include "io/problem/reader.h"

static bool read_axes(struct hone_t1 *reader, struct hone_node map, enum hone_view_key key, size_t count,
                      const struct hone_scope *scope, struct hone_argument *view)
{
    struct hone_node list = hone_t1_member(reader, map, hone_view_keys[key]);
    if (list.json && hone_t1_length(list) != count)
        return hone_t1_fail(reader, list, "it has %zu numbers; give %zu, one for each of Sizes%s", hone_t1_length(list),
                            count, key == HONE_VIEW_STRIDES ? " but the first" : "");
    return hone_t1_expr_list(reader, list, scope, &view->view[key]);
}

static bool read_tensor_map(struct hone_t1 *reader, struct hone_node map, const struct hone_scope *scope,
                            struct hone_argument *view)
{
    if (!hone_t1_object(reader, map, hone_keys_tensor_map) || !hone_t1_need(reader, map, "Sizes", "[4096, 1024]") ||
        !hone_t1_need(reader, map, "Box", "[64, \"ROWS\"]"))
        return false;
    struct hone_node sizes = hone_t1_member(reader, map, "Sizes");
    size_t axes = hone_t1_length(sizes);
    if (axes < 1 || axes > HONE_MAX_TENSOR_AXES)
        return hone_t1_fail(reader, sizes, "it has %zu sizes; give 1 to %d", axes, HONE_MAX_TENSOR_AXES);
    for (enum hone_view_key key = HONE_VIEW_SIZES; key < HONE_VIEW_KEY_COUNT; key++)
        if (!(key < HONE_VIEW_SWIZZLE
                  ? read_axes(reader, map, key, axes - (key == HONE_VIEW_STRIDES), scope, view)
                  : hone_t1_expr(reader, hone_t1_member(reader, map, hone_view_keys[key]), scope, &view->view[key])))
            return false;
    return true;
}

bool hone_t1_read_view(struct hone_t1 *reader, uint32_t index)
{
    struct hone_argument *view = &reader->arguments[index];
    struct hone_node node = reader->argument_nodes[index], target = hone_t1_member(reader, node, "View");
    struct hone_node map = hone_t1_member(reader, node, "TensorMap");
    struct hone_scope scope = hone_t1_passed_scope(reader, index);
    if (!hone_t1_find_argument(reader, target, &view->viewed))
        return false;
    if (reader->arguments[view->viewed].memory != HONE_MEMORY_VECTOR || reader->arguments[view->viewed].is_in_place)
        return hone_t1_fail(reader, target, "%s is no Vector; name one", reader->arguments[view->viewed].name);
    return hone_t1_expr(reader, hone_t1_member(reader, node, "Offset"), &scope, &view->view[HONE_VIEW_OFFSET]) &&
           (!map.json || read_tensor_map(reader, map, &scope, view));
}
