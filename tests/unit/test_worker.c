/* The live evaluator on the host, told what a coordinator tells it only in a race. */
#include <unistd.h>

#include "core/base/clock.h"
#include "engine/worker/device_evaluator.h"
#include "tests/support/problem_files.h"

enum {
    ENDLESS = 1,
    QUICK,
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

TEST(a_task_that_is_dropped_while_it_runs_is_abandoned)
{
    put_file("k.src",
             "#include <sys/stat.h>\n#include <unistd.h>\n"
             "void k(void) { while (B == 0) { if (mkdir(\"running\", 0700)) mkdir(\"again\", 0700); pause(); } }\n");
    struct heard heard = {0};
    struct hone_evaluator *live = hone_device_evaluator_create(&(struct hone_device_evaluator_setup){
        .problem = read_test_problem("{'Name': 'B', 'Values': [0, 1]}", "'Language': 'C', 'KernelName': 'k'", ""),
        .placement = {.local_count = 1, .cores = 2, .job = (uint64_t)getpid()},
        .timeout_s = 2 * patience_s,
        .compile_timeout_s = patience_s,
        .outbox = {hear, &heard},
    });
    double deadline_s = hone_now_s() + patience_s;
    tell(live, HONE_MESSAGE_MEASURE, ENDLESS);
    while (access("running", F_OK) != 0 && !heard.gave_up && hone_now_s() < deadline_s)
        live->step(live, 0.01, -1);
    tell(live, HONE_MESSAGE_MEASURE, QUICK);
    tell(live, HONE_MESSAGE_DROP, ENDLESS);
    while (!heard.answered[QUICK] && !heard.gave_up && hone_now_s() < deadline_s)
        live->step(live, 0.01, -1);
    live->destroy(live);
    assert_true(heard.ok[QUICK]);
    assert_false(heard.answered[ENDLESS]);
    assert_int_not_equal(access("again", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(a_task_that_is_dropped_while_it_runs_is_abandoned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
