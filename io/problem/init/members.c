/* Finds the struct that a declaration names, and lists its members. Their types and places are the compiler's to tell.
 */
#include <string.h>

#include "io/problem/init/kernel_file.h"

enum {
    MOST_DEPTH = 8,     /* of structs within structs */
    MOST_MEMBERS = 500, /* in all, as a problem has room for twice as many arguments */
};

static const char keywords[] = "struct class union";

/* A struct as one declaration uses it. */
struct record {
    size_t keyword, name; /* the second is the token before its bases or its body */
    struct hone_tokens bases, body;
    struct hone_tokens parameters, arguments; /* of its template */
    const struct record *user;                /* the struct that has that declaration; may be NULL */
    int depth;
};

/* False unless the keyword starts a definition. */
static bool read_record(const struct hone_kernel_file *file, size_t keyword, struct record *record)
{
    if (!hone_is_at(file, keyword, keywords) || hone_is_at(file, keyword - 1, "enum"))
        return false;
    size_t end = hone_tokens_find(file, (struct hone_tokens){keyword, file->code_count}, "{ : ; , > ) = *", false);
    if (!hone_is_at(file, end, "{ :"))
        return false;
    size_t open = hone_tokens_find(file, (struct hone_tokens){end, file->code_count}, "{", false), start = keyword;
    while (start && hone_is_at(file, keyword - 1, ">") && !hone_is_at(file, start, "template"))
        start--;
    record->name = end - 1 - hone_is_at(file, end - 1, "final");
    record->keyword = keyword;
    record->bases = (struct hone_tokens){HONE_MIN(end + 1, open), open};
    record->body = hone_tokens_inside(file, open);
    record->parameters = hone_template_parameters(file, (struct hone_tokens){start, keyword});
    return true;
}

/* Of several structs with the name, the last one before the spelling counts. */
static bool find_record(const struct hone_kernel_file *file, struct hone_tokens spelling, int aliases,
                        struct record *record)
{
    size_t wanted = hone_find_type_name(file, spelling);
    if (hone_tokens_have(file, spelling, "{"))
        return read_record(file, hone_tokens_find(file, spelling, keywords, false), record);
    if (wanted == HONE_ABSENT)
        return false;
    if (hone_is_at(file, wanted + 1, "<"))
        record->arguments = hone_tokens_inside(file, wanted + 1);
    bool is_found = false;
    for (size_t t = 0; t < file->code_count && !(is_found && t > wanted); t++) {
        struct record other = *record;
        if (read_record(file, t, &other) && hone_is_at(file, other.name, file->tokens[wanted])) {
            *record = other;
            is_found = true;
        }
    }
    return is_found || (aliases < HONE_MOST_ALIASES &&
                        find_record(file, hone_find_alias(file, file->tokens[wanted]), aliases + 1, record));
}

/* What the struct's template is given for its parameter of that name; empty if it has none. */
static struct hone_tokens argument_for(struct hone_kernel_file *file, const struct record *record, const char *name)
{
    for (size_t i = 0;; i++) {
        struct hone_tokens parameter = hone_template_item(file, record->parameters, i);
        if (parameter.first == parameter.end)
            return parameter;
        if (hone_is_one_of(hone_read_declaration(file, parameter, NULL).name, name))
            return hone_template_item(file, record->arguments, i);
    }
}

/* Puts the template's arguments in, so that a member's type and length are in the kernel's terms. */
static void instantiate(struct hone_kernel_file *file, const struct record *record, struct hone_declaration *member)
{
    for (; record; record = record->user) {
        const char *length = member->rank == 1 ? hone_kernel_file_token(file, member->lengths.first + 1) : "";
        struct hone_tokens type = argument_for(file, record, member->type), count = argument_for(file, record, length);
        if (type.first < type.end)
            hone_declaration_spell(file, member, type);
        if (count.first < count.end && member->lengths.end == member->lengths.first + 3)
            member->lengths = (struct hone_tokens){count.first - 1, count.end + 1};
    }
}

static void describe(struct hone_kernel_file *file, struct hone_declaration *whole, const struct record *user);

static void add_member(struct hone_kernel_file *file, const struct record *record, struct hone_declaration *whole,
                       struct hone_declaration read)
{
    struct hone_declaration *member = hone_arena_duplicate(&file->arena, &read, 1, sizeof read), **end;
    for (end = &whole->members; *end; end = &(*end)->next)
        member->number++;
    *end = member;
    member->whole = whole;
    instantiate(file, record, member);
    describe(file, member, record);
}

/* The first parenthesis that is no attribute's, or the end. */
static size_t find_parameters(const struct hone_kernel_file *file, struct hone_tokens range)
{
    size_t open = hone_tokens_find(file, range, "(", true);
    return open < range.end && hone_is_at(file, open - 1, hone_attribute_words)
               ? find_parameters(file, (struct hone_tokens){hone_tokens_inside(file, open).end + 1, range.end})
               : open;
}

static const char *read_members(struct hone_kernel_file *file, const struct record *record,
                                struct hone_declaration *whole);

/* These two give the obstacle, if they meet one. */
static const char *read_statement(struct hone_kernel_file *file, const struct record *record,
                                  struct hone_declaration *whole, struct hone_tokens statement, bool is_private)
{
    struct record inner = *record;
    if (read_record(file, statement.first, &inner) && inner.body.end + 1 == statement.end)
        return inner.name == statement.first ? read_members(file, &inner, whole) : NULL;
    if (hone_is_at(file, statement.first, "enum") && hone_is_at(file, statement.end - 1, "}"))
        return NULL;
    if (is_private)
        return "it has private members";
    struct hone_declaration first = {0};
    for (struct hone_tokens item; statement.first < statement.end; statement.first = item.end + 1) {
        item = (struct hone_tokens){statement.first, hone_tokens_find(file, statement, ",", true)};
        if (hone_tokens_find(file, item, ":", true) < hone_tokens_find(file, item, "= {", true))
            return "it has bit-fields";
        struct hone_declaration member = hone_read_declaration(file, item, first.name ? &first : NULL);
        if (member.is_reference)
            return "it has references";
        if (++file->member_count > MOST_MEMBERS)
            return "it has too many members";
        member.has_default = hone_tokens_have(file, item, "=") || hone_is_at(file, item.end - 1, "}");
        first = first.name ? first : member;
        add_member(file, record, whole, member);
    }
    return NULL;
}

static const char *read_members(struct hone_kernel_file *file, const struct record *record,
                                struct hone_declaration *whole)
{
    const char *obstacle = record->depth > MOST_DEPTH                   ? "it is nested too deeply"
                           : hone_is_at(file, record->keyword, "union") ? "it has a union"
                                                                        : NULL;
    for (size_t t = record->keyword; file->language == HONE_LANGUAGE_OPENCL && t <= record->body.end + 1; t++)
        if (hone_is_at(file, t, "__attribute__"))
            return "attributes change its layout";
    for (struct hone_tokens base, rest = record->bases; !obstacle && rest.first < rest.end; rest.first = base.end + 1) {
        struct record inherited = {.user = record, .depth = record->depth + 1};
        base = hone_template_item(file, rest, 0);
        obstacle = find_record(file, base, 0, &inherited) ? read_members(file, &inherited, whole)
                                                          : "the source does not define its base class";
    }
    bool is_private = hone_is_at(file, record->keyword, "class");
    for (struct hone_tokens rest = record->body; !obstacle && rest.first < rest.end;) {
        if (hone_is_at(file, rest.first, "public private protected")) {
            is_private = !hone_is_at(file, rest.first, "public");
            rest.first += 2;
            continue;
        }
        struct hone_tokens head = {rest.first, hone_tokens_find(file, rest, "; { =", true)};
        size_t open = find_parameters(file, head), end = hone_tokens_find(file, rest, ";", false);
        bool is_code =
            open < head.end ||
            hone_tokens_have(file, head,
                             "typedef using static friend template operator") || /* or what is left of a constructor */
            hone_is_at(file, rest.first, ", { ;");
        whole->has_constructor |= open < head.end && hone_is_at(file, open - 1, file->tokens[record->name]);
        if (!is_code)
            obstacle = read_statement(file, record, whole, (struct hone_tokens){rest.first, end}, is_private);
        size_t brace = hone_tokens_find(file, rest, "{", false);
        rest.first = 1 + (is_code && brace < end ? hone_tokens_inside(file, brace).end : end);
    }
    return obstacle;
}

static void describe(struct hone_kernel_file *file, struct hone_declaration *whole, const struct record *user)
{
    struct record record = {.user = user, .depth = user ? user->depth + 1 : 0};
    struct hone_type type;
    if (hone_is_number_type(whole->type, &type) || hone_is_tensor_map(whole))
        return;
    if (!find_record(file, whole->spelling, 0, &record)) {
        struct hone_tokens alias = hone_find_alias(file, whole->type);
        whole->is_handle = whole->indirections && (hone_tokens_have(file, whole->spelling, "struct") ||
                                                   hone_tokens_have(file, alias, "struct"));
        return;
    }
    for (const struct record *outer = user; outer && whole->indirections; outer = outer->user)
        whole->is_link |= outer->keyword == record.keyword;
    whole->obstacle = whole->is_link ? NULL : read_members(file, &record, whole);
    whole->members = whole->obstacle ? NULL : whole->members;
}

void hone_kernel_file_members(struct hone_kernel_file *file)
{
    struct hone_declaration **end = &file->arguments;
    for (size_t a = 0; a < file->parameters.count + (file->is_launcher ? 0 : file->symbols.count); a++) {
        bool is_passed = a < file->parameters.count;
        struct hone_declaration *argument =
            is_passed ? &file->parameters.items[a] : &file->symbols.items[a - file->parameters.count];
        argument->number = a;
        argument->is_reference &= !file->is_launcher; /* whose references lead to the host's copy of the value */
        argument->indirections += is_passed && (argument->rank || argument->is_reference);
        describe(file, argument, NULL);
        *end = argument;
        end = &argument->next;
    }
}

bool hone_is_tensor_map(const struct hone_declaration *declaration)
{
    return hone_is_one_of(declaration->type, "CUtensorMap CUtensorMap_st TmaDescriptor");
}

struct hone_declaration *hone_next_declaration(const struct hone_declaration *declaration)
{
    if (declaration->members)
        return declaration->members;
    while (declaration->whole && !declaration->next)
        declaration = declaration->whole;
    return declaration->next;
}
