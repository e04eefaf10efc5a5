/* The live evaluator on the host, told what a coordinator tells it only in a race. */
#include <unistd.h>

#include "core/base/clock.h"
#include "engine/worker/device_evaluator.h"
#include "tests/support/problem_files.h"

enum {
    ENDLESS = 1,
    QUICK,
    LAST,
    TASK_END,
};

static const double patience_s = 120;

struct heard {
    bool answered[TASK_END], ok[TASK_END], gave_up;
};

static void hear(void *context, const struct hone_message *message)
{
    struct heard *heard = context;
    heard->gave_up |= message->type == HONE_MESSAGE_RETIRE || message->type == HONE_MESSAGE_FAULT;
    if (message->type == HONE_MESSAGE_RESULT) {
        heard->answered[message->answer.task] = true;
        heard->ok[message->answer.task] = message->answer.result.status == HONE_STATUS_OK;
    }
}

static void tell(struct hone_evaluator *live, enum hone_message_type type, uint64_t id)
{
    struct hone_task task = {id, .point = (const hone_choice[]){id == QUICK}};
    live->receive(live, &(struct hone_message){type, .tasks = {.items = &task, .count = 1}});
}

static struct hone_evaluator *create(const char *parameter, const char *specification, struct heard *heard)
{
    return hone_device_evaluator_create(&(struct hone_device_evaluator_setup){
        .problem = read_test_problem(parameter, specification, ""),
        .placement = {.local_count = 1, .cores = 2, .job = (uint64_t)getpid()},
        .timeout_s = 2 * patience_s,
        .compile_timeout_s = patience_s,
        .outbox = {hear, heard},
    });
}

static void await_running(struct hone_evaluator *live, const struct heard *heard)
{
    for (double end_s = hone_now_s() + patience_s;
         access("running", F_OK) != 0 && !heard->gave_up && hone_now_s() < end_s;)
        live->step(live, 0.01, -1);
}

static void await_answer(struct hone_evaluator *live, const struct heard *heard, uint64_t id)
{
    for (double end_s = hone_now_s() + patience_s; !heard->answered[id] && !heard->gave_up && hone_now_s() < end_s;)
        live->step(live, 0.01, -1);
}

TEST(a_task_that_is_dropped_while_it_runs_is_abandoned)
{
    put_file("k.src",
             "#include <sys/stat.h>\n#include <unistd.h>\n"
             "void k(void) { while (B == 0) { if (mkdir(\"running\", 0700)) mkdir(\"again\", 0700); pause(); } }\n");
    struct heard heard = {0};
    struct hone_evaluator *live =
        create("{'Name': 'B', 'Values': [0, 1]}", "'Language': 'C', 'KernelName': 'k'", &heard);
    tell(live, HONE_MESSAGE_MEASURE, ENDLESS);
    await_running(live, &heard);
    tell(live, HONE_MESSAGE_MEASURE, QUICK);
    tell(live, HONE_MESSAGE_DROP, ENDLESS);
    await_answer(live, &heard, QUICK);
    live->destroy(live);
    assert_true(heard.ok[QUICK]);
    assert_false(heard.answered[ENDLESS]);
    assert_int_not_equal(access("again", F_OK), 0);
}

/* The tasks share a binary, so the runner has the second when it begins the first. */
TEST(a_task_that_is_dropped_while_it_waits_in_the_runner_never_runs)
{
    put_file("k.src",
             "#include <sys/stat.h>\n#include <unistd.h>\n"
             "void k(int b) { mkdir(b ? \"dropped\" : \"running\", 0700); while (access(\"go\", 0)) usleep(999); }\n");
    struct heard heard = {0};
    struct hone_evaluator *live = create(
        "{'Name': 'B', 'Values': [0, 1], 'Macro': false}",
        "'Language': 'C', 'KernelName': 'k', 'Arguments': [{'Name': 'b', 'Type': 'int32', 'FillValue': 'B'}]", &heard);
    tell(live, HONE_MESSAGE_MEASURE, ENDLESS);
    tell(live, HONE_MESSAGE_MEASURE, QUICK);
    await_running(live, &heard);
    tell(live, HONE_MESSAGE_DROP, QUICK);
    tell(live, HONE_MESSAGE_MEASURE, LAST);
    live->step(live, 0, -1);
    put_file("go", "");
    await_answer(live, &heard, LAST);
    live->destroy(live);
    assert_true(heard.ok[ENDLESS] && heard.ok[LAST]);
    assert_int_not_equal(access("dropped", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_task_that_is_dropped_while_it_runs_is_abandoned),
        IN_FOLDER(a_task_that_is_dropped_while_it_waits_in_the_runner_never_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
