/* What core/platform.h promises on every system. The other program is this one, given a role. */
#include "core/platform.h"
#include "support/check.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MANY_BYTES = 4 << 20 }; /* more than any pipe holds */

static int play(const char *role, char **words)
{
    if (strcmp(role, "echo") == 0) {
        for (; *words; words++)
            printf("[%s]", *words);
        for (int c; (c = getchar()) != EOF;)
            putchar(c);
    } else if (strcmp(role, "linger") == 0) {
        fv_sleep(60);
    }
    fputs("a complaint", stderr);
    return 3;
}

static fv_process *start(const char *const *words)
{
    char program[FV_PATH_MAX];
    assert_true(fv_program_path(program));
    const char *argv[16] = {program};
    for (int i = 0; words[i]; i++)
        argv[i + 1] = words[i];
    fv_process *p;
    assert_ok(fv_process_start_piped(argv, &p, &e));
    return p;
}

static void arguments_and_bytes_reach_a_child_as_they_are(void **state)
{
    (void)state;
    fv_process *p =
        start((const char *[]){"echo", "", "a b\\", "\\\"ä\" 测试", "*", "%PATH%&", NULL});
    char *sent = allocate(MANY_BYTES + 1, 1);
    for (int i = 0; i < MANY_BYTES; i++)
        sent[i] = (char)(1 + i % 255);
    assert_ok(fv_process_write(p, sent, MANY_BYTES, &e));
    assert_int_equal(fv_process_finish(p), 3);
    const char words[] = "[][a b\\][\\\"ä\" 测试][*][%PATH%&]", *got = fv_process_output(p);
    assert_memory_equal(got, words, strlen(words));
    assert_true(strcmp(got + strlen(words), sent) == 0);
    assert_string_equal(fv_process_errors(p), "a complaint");
    assert_int_equal(fv_process_wait(p), 3);
    free(sent);
}

static void a_child_that_quits_or_lingers_does_no_harm(void **state)
{
    (void)state;
    char *sent = allocate(MANY_BYTES, 1);
    fv_process *p = start((const char *[]){"quit", NULL});
    assert_fails(fv_process_write(p, sent, MANY_BYTES, &e), FV_ERR_FILE, "ended before");
    assert_int_equal(fv_process_wait(p), 3);
    free(sent);

    p = start((const char *[]){"linger", NULL});
    assert_true(fv_process_running(p));
    fv_process_kill(p);
    assert_int_equal(fv_process_finish(p), -1);
    assert_false(fv_process_running(p));
    fv_process_wait(p);

    const char *missing[] = {"fringeview-no-such-program", NULL};
    assert_fails(fv_process_start_piped(missing, &p, &e), FV_ERR_UNAVAILABLE, missing[0]);
}

static void long_unicode_paths_are_made_written_and_removed(void **state)
{
    (void)state;
    char path[FV_PATH_MAX];
    assert_ok(fv_temporary_folder(path, &e));
    const size_t top = strlen(path);
    size_t length = top;
    while (length < 600)
        length += (size_t)sprintf(path + length, "/Messung ä 测试 of a rather long day");
    assert_ok(fv_folder_make(path, &e));
    assert_ok(fv_folder_make(path, &e));
    sprintf(path + length, "/file");
    assert_ok(fv_file_write(path, "12345", 5, &e));
    assert_fails(fv_folder_make(path, &e), FV_ERR_FILE, "make the folder");

    int64_t bytes, modified_ns;
    assert_true(fv_path_stamp(path, &bytes, &modified_ns));
    assert_int_equal(bytes, 5);
    assert_near(modified_ns * 1e-9, (double)time(NULL), 600);
    FILE *stream = fv_stream_open(path, "r+b");
    assert_true(stream && fv_stream_seek(stream, -2, SEEK_END));
    assert_int_equal(fv_stream_tell(stream), 3);
    assert_int_equal(getc(stream), '4');
    fclose(stream);

    for (; strlen(path) >= top; path[fv_path_name(path) - path - 1] = '\0')
        assert_true(fv_path_remove(path));
}

typedef struct rivals {
    char path[FV_PATH_MAX];
    atomic_int inside, clashes;
} rivals;

static void take_turns(void *user)
{
    rivals *r = user;
    for (int i = 0; i < 20; i++) {
        fv_turn *turn = fv_turn_take(r->path);
        r->clashes += ++r->inside != 1 || !turn;
        fv_sleep(0.001);
        r->inside--;
        fv_turn_end(turn);
    }
}

static void one_has_the_turn_at_a_time_and_none_leaves_a_file(void **state)
{
    (void)state;
    char folder[FV_PATH_MAX];
    assert_ok(fv_temporary_folder(folder, &e));
    rivals r = {0};
    snprintf(r.path, sizeof r.path, "%s/out.npy", folder);
    fv_thread *threads[3];
    for (size_t i = 0; i < FV_COUNT(threads); i++)
        assert_ok(fv_thread_start(take_turns, &r, &threads[i], &e));
    for (size_t i = 0; i < FV_COUNT(threads); i++)
        fv_thread_join(threads[i]);
    assert_int_equal(r.clashes, 0);
    assert_true(fv_path_remove(folder));
}

static void the_module_is_where_the_program_is(void **state)
{
    (void)state;
    char program[FV_PATH_MAX], folder[FV_PATH_MAX];
    assert_true(fv_program_path(program) && fv_module_folder(folder));
    assert_true(fv_path_is_absolute(folder));
    assert_string_equal(program + strlen(folder) + 1, fv_path_name(program));
}

int main(int argc, char **argv)
{
    fv_program_begin(&argc, &argv);
    if (argc > 1)
        return play(argv[1], argv + 2);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_and_bytes_reach_a_child_as_they_are),
        cmocka_unit_test(a_child_that_quits_or_lingers_does_no_harm),
        cmocka_unit_test(long_unicode_paths_are_made_written_and_removed),
        cmocka_unit_test(one_has_the_turn_at_a_time_and_none_leaves_a_file),
        cmocka_unit_test(the_module_is_where_the_program_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
