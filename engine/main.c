#include "engine/cli/commands.h"
#include "engine/mpi/job.h"

int main(int argc, char **argv)
{
    struct hone_error error = {0};
    bool done = hone_command_line(argc, argv, &error);
    if (!done && *error.message)
        hone_note("%s", error.message);
    hone_job_finish();
    return done ? 0 : hone_exit_code(error.fault);
}
