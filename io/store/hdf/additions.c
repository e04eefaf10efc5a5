/* Carries what people have added to a store over to the file that replaces it.
 *
 * H5Ocopy of a whole group would part objects that are linked twice, freeze a copy of any table of hone's that is
 * linked from it, and break references. So objects are copied one by one. Each is listed with its identity in the old
 * file and its path, which is the same in both files; links and references are then made anew from that list. */
#include "io/store/hdf/parts.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/keyset.h"

struct copying {
    struct hone_hdf *old;
    hid_t new;
    struct hone_keyset identities; /* object references in the old file, numbered as `paths` */
    const char **paths;
    size_t capacity;
    const char *path; /* of the object at hand */
};

/* Lists the object at this path of the old file, unless it is listed. Returns the path that it was first met at. */
static const char *list_object(struct copying *copying, const char *path)
{
    hobj_ref_t identity = 0;
    bool is_new;
    hone_hdf_require(copying->old, H5Rcreate(&identity, copying->old->file, path, H5R_OBJECT, -1) >= 0, path);
    size_t number = hone_keyset_add(&copying->identities, &identity, &is_new);
    copying->paths = hone_reserve(copying->paths, &copying->capacity, number + 1, sizeof *copying->paths);
    if (is_new)
        copying->paths[number] = path;
    return copying->paths[number];
}

static herr_t list_own_object(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    (void)root, (void)link;
    struct copying *copying = context;
    if (H5Oexists_by_name(copying->old->file, name, H5P_DEFAULT) > 0)
        list_object(copying, hone_arena_format(&copying->old->scratch, "/%s", name));
    return 0;
}

/* An empty group that keeps the order of its links and attributes if the old one does. */
static bool copy_group(const struct copying *copying, hid_t group, const char *path, hid_t naming)
{
    hid_t old = H5Gget_create_plist(group), new = H5Pcreate(H5P_GROUP_CREATE), copy = H5I_INVALID_HID;
    unsigned links, attributes;
    if (H5Pget_link_creation_order(old, &links) >= 0 && H5Pset_link_creation_order(new, links) >= 0 &&
        H5Pget_attr_creation_order(old, &attributes) >= 0 && H5Pset_attr_creation_order(new, attributes) >= 0)
        copy = H5Gcreate2(copying->new, path, naming, new, H5P_DEFAULT);
    H5Pclose(new);
    H5Pclose(old);
    return H5Gclose(copy) >= 0;
}

/* Whether its values hold addresses in the file, as references and all of variable length do. */
static bool has_addresses(hid_t type)
{
    H5T_class_t class = H5Tget_class(type);
    bool any = class == H5T_VLEN || class == H5T_REFERENCE || H5Tis_variable_str(type) > 0;
    for (int m = 0; m < (class == H5T_COMPOUND ? H5Tget_nmembers(type) : class == H5T_ARRAY); m++) {
        hid_t part = class == H5T_ARRAY ? H5Tget_super(type) : H5Tget_member_type(type, m);
        any |= has_addresses(part);
        H5Tclose(part);
    }
    return any;
}

/* H5Ocopy moves compressed chunks as they are, unless they hold addresses. Then it crashes if it lacks the filter. */
static bool can_copy_dataset(hid_t dataset)
{
    hid_t type = H5Dget_type(dataset), storage = H5Dget_create_plist(dataset);
    bool can = !has_addresses(type) || H5Pall_filters_avail(storage) > 0;
    H5Pclose(storage);
    H5Tclose(type);
    return can;
}

static bool copy_hard_link(struct copying *copying, const char *path, hid_t naming)
{
    const char *first_path = list_object(copying, path);
    if (first_path != path)
        return H5Lcreate_hard(copying->new, first_path, copying->new, path, naming, H5P_DEFAULT) >= 0;
    hid_t object = H5Oopen(copying->old->file, path, H5P_DEFAULT), how = H5Pcreate(H5P_OBJECT_COPY);
    H5Pset_copy_object(how, H5O_COPY_WITHOUT_ATTR_FLAG);
    H5I_type_t kind = H5Iget_type(object);
    bool done = kind == H5I_GROUP ? copy_group(copying, object, path, naming)
                                  : (kind != H5I_DATASET || can_copy_dataset(object)) &&
                                        H5Ocopy(copying->old->file, path, copying->new, path, how, naming) >= 0;
    H5Pclose(how);
    H5Oclose(object);
    return done;
}

/* A soft or external link, which need not lead anywhere. */
static bool copy_symbolic_link(const struct copying *copying, const char *path, const H5L_info_t *link, hid_t naming)
{
    size_t bytes = link->u.val_size;
    char *target = hone_arena_alloc(&copying->old->scratch, bytes, 1);
    return H5Lget_val(copying->old->file, path, target, bytes, H5P_DEFAULT) >= 0 &&
           (link->type == H5L_TYPE_SOFT
                ? H5Lcreate_soft(target, copying->new, path, naming, H5P_DEFAULT)
                : H5Lcreate_ud(copying->new, path, link->type, target, bytes, naming, H5P_DEFAULT)) >= 0;
}

static herr_t copy_link(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)group;
    struct copying *copying = context;
    const char *path = hone_arena_format(&copying->old->scratch, "%s/%s", copying->path[1] ? copying->path : "", name);
    if (H5Lexists(copying->new, path, H5P_DEFAULT) > 0)
        return 0;
    hid_t naming = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_char_encoding(naming, link->cset);
    bool done = link->type == H5L_TYPE_HARD ? copy_hard_link(copying, path, naming)
                                            : copy_symbolic_link(copying, path, link, naming);
    H5Pclose(naming);
    return hone_hdf_require(copying->old, done, path) ? 0 : -1;
}

static bool copy_links(struct copying *copying, hid_t group)
{
    if (H5Iget_type(group) != H5I_GROUP)
        return true;
    hid_t properties = H5Gget_create_plist(group);
    unsigned is_ordered = 0;
    H5Pget_link_creation_order(properties, &is_ordered);
    H5Pclose(properties);
    return H5Literate(group, is_ordered ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, NULL, copy_link, copying) >=
           0;
}

/* One that leads nowhere becomes null. */
static bool redirect_reference(const struct copying *copying, hid_t type, void *value)
{
    H5R_type_t kind = H5Tequal(type, H5T_STD_REF_OBJ) > 0 ? H5R_OBJECT : H5R_DATASET_REGION;
    if (kind != H5R_OBJECT && H5Tequal(type, H5T_STD_REF_DSETREG) <= 0)
        return false;
    hobj_ref_t reference[2] = {0}, identity = 0; /* aligned, which a field of a record may not be */
    memcpy(reference, value, H5Tget_size(type));
    hid_t target = H5Rdereference2(copying->old->file, H5P_DEFAULT, kind, reference);
    hid_t region = kind == H5R_OBJECT ? H5I_INVALID_HID : H5Rget_region(copying->old->file, kind, reference);
    H5Rcreate(&identity, target, ".", H5R_OBJECT, -1);
    size_t number = hone_keyset_find(&copying->identities, &identity);
    memset(reference, 0, sizeof reference);
    bool done = number == HONE_ABSENT || H5Rcreate(reference, copying->new, copying->paths[number], kind, region) >= 0;
    memcpy(value, reference, H5Tget_size(type));
    H5Sclose(region);
    H5Oclose(target);
    return done;
}

/* Makes all references within `count` values, which are `stride` bytes apart, lead into the new file. */
static bool redirect(const struct copying *copying, hid_t type, char *values, size_t count, size_t stride)
{
    if (H5Tdetect_class(type, H5T_REFERENCE) <= 0)
        return true;
    H5T_class_t class = H5Tget_class(type);
    bool done = true;
    for (int m = 0; done && m < (class == H5T_COMPOUND ? H5Tget_nmembers(type) : 0); m++) {
        hid_t member = H5Tget_member_type(type, m);
        done = redirect(copying, member, values + H5Tget_member_offset(type, m), count, stride);
        H5Tclose(member);
    }
    for (size_t i = 0; done && class == H5T_REFERENCE && i < count; i++)
        done = redirect_reference(copying, type, values + i * stride);
    for (size_t i = 0; done && (class == H5T_ARRAY || class == H5T_VLEN) && i < count; i++) {
        hid_t element = H5Tget_super(type);
        hvl_t items = {H5Tget_size(type) / H5Tget_size(element), values + i * stride};
        if (class == H5T_VLEN)
            memcpy(&items, values + i * stride, sizeof items);
        done = redirect(copying, element, items.p, items.len, H5Tget_size(element));
        H5Tclose(element);
    }
    return done;
}

/* From one attribute to another, or from one data set to another. */
static bool copy_values(const struct copying *copying, hid_t from, hid_t to, hid_t type, hid_t space)
{
    bool is_attribute = H5Iget_type(from) == H5I_ATTR;
    size_t count = (size_t)HONE_MAX(H5Sget_simple_extent_npoints(space), 0), bytes = H5Tget_size(type);
    if (!count)
        return true;
    char *values = hone_alloc(count, bytes);
    bool done =
        (is_attribute ? H5Aread(from, type, values) : H5Dread(from, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)) >=
            0 &&
        redirect(copying, type, values, count, bytes) &&
        (is_attribute ? H5Awrite(to, type, values) : H5Dwrite(to, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)) >= 0;
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
    free(values);
    return done;
}

static herr_t copy_attribute(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    const struct copying *copying = context;
    if (H5Aexists_by_name(copying->new, copying->path, name, H5P_DEFAULT) > 0)
        return 0;
    hid_t from = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(from), naming = H5Aget_create_plist(from);
    hid_t stored = H5Aget_type(from), type = H5Tcopy(stored); /* a named type belongs to the old file */
    hid_t owner = H5Oopen(copying->new, copying->path, H5P_DEFAULT);
    hid_t to = H5Acreate2(owner, name, type, space, naming, H5P_DEFAULT);
    bool done = to >= 0 && copy_values(copying, from, to, type, space);
    H5Aclose(to);
    H5Oclose(owner);
    H5Tclose(type);
    H5Tclose(stored);
    H5Pclose(naming);
    H5Sclose(space);
    H5Aclose(from);
    return done ? 0 : -1;
}

/* H5Ocopy has copied all else that the data set holds. */
static bool copy_references(const struct copying *copying, hid_t from)
{
    hid_t type = H5Dget_type(from), space = H5Dget_space(from), to = H5Dopen2(copying->new, copying->path, H5P_DEFAULT);
    bool done = H5Tdetect_class(type, H5T_REFERENCE) <= 0 || copy_values(copying, from, to, type, space);
    H5Dclose(to);
    H5Sclose(space);
    H5Tclose(type);
    return done;
}

static bool copy_content(struct copying *copying, hid_t object)
{
    return H5Aiterate2(object, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, copy_attribute, copying) >= 0 &&
           (H5Iget_type(object) != H5I_DATASET || copy_references(copying, object));
}

/* Also those that are listed meanwhile. */
static void for_each_object(struct copying *copying, bool (*copy)(struct copying *copying, hid_t object))
{
    for (size_t i = 0; i < copying->identities.count && !copying->old->failed; i++) {
        copying->path = copying->paths[i];
        hid_t object = H5Oopen(copying->old->file, copying->path, H5P_DEFAULT);
        hone_hdf_require(copying->old, object >= 0 && copy(copying, object), copying->path);
        H5Oclose(object);
    }
}

void hone_additions_copy(struct hone_hdf *old, hid_t new)
{
    struct copying copying = {old, new, .identities.key_bytes = sizeof(hobj_ref_t)};
    /* Groups of the oldest format, in which hone writes its own, take no large attributes. */
    H5Fset_libver_bounds(new, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
    list_object(&copying, "/");
    hone_hdf_require(old, H5Lvisit(new, H5_INDEX_NAME, H5_ITER_NATIVE, list_own_object, &copying) >= 0, "/");
    for_each_object(&copying, copy_links);
    for_each_object(&copying, copy_content);
    hone_keyset_clear(&copying.identities);
    free(copying.paths);
}
