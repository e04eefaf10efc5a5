#include "io/summary/problem_path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/output.h"
#include "io/problem/files.h"
#include "io/problem/read.h"

static bool is_runnable(const struct hone_sweep *sweep, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    struct hone_problem *problem = hone_problem_read(path, HONE_READ_ALL, NULL);
    bool runnable = problem && problem->snapshot.files[0].digest == sweep->snapshot.files[0].digest &&
                    (hone_sweep_is_unchecked(sweep) || hone_problem_has_checks(problem));
    /* The reader leaves a missing header to the compiler. */
    for (size_t f = 1; runnable && f < sweep->snapshot.count; f++)
        runnable = hone_find_file(&problem->snapshot, sweep->snapshot.files[f].name, sweep->snapshot.files[f].text);
    hone_problem_destroy(problem);
    return runnable;
}

char *hone_find_problem_path(const struct hone_sweep *sweep, const char *store_path)
{
    if (!sweep->snapshot.count)
        return NULL;
    /* The same name in another folder may go with another kernel, so it counts only for the same file. */
    const char *absolute = sweep->snapshot.files[0].path;
    const char *original = hone_is_same_file(sweep->problem_path, absolute) ? sweep->problem_path : absolute;
    if (is_runnable(sweep, original))
        return hone_strdup(original);

    /* It has moved with the store, if an end of its path leads to it from the store's folder or one above. */
    const char *slash = strrchr(store_path, '/');
    int folder_length = slash ? (int)(slash + 1 - store_path) : 0;
    for (int up = 0; up < 2; up++)
        for (const char *end = strchr(absolute, '/'); end; end = strchr(end + 1, '/')) {
            char *path = hone_format("%.*s%s%s", folder_length, store_path, up ? "../" : "", end + 1);
            if (is_runnable(sweep, path))
                return path;
            free(path);
        }
    return NULL;
}
