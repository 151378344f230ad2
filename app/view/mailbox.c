#include "view/mailbox.h"

#include "core/platform.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct mailbox {
    fv_lock *lock;
    fv_notice_fn *echo;
    void (*wake)(void);
    bool rung;
    int64_t posted;
    notice kept[MAILBOX_KEPT];
};

fv_status mailbox_create(fv_notice_fn *echo, mailbox **out, fv_error *e)
{
    *out = NULL;
    mailbox *m = calloc(1, sizeof *m);
    const fv_status status = m ? fv_lock_create(&m->lock, e) : fv_fail_memory(e);
    if (status != FV_OK) {
        free(m);
        return status;
    }
    m->echo = echo;
    *out = m;
    return FV_OK;
}

void mailbox_destroy(mailbox *m)
{
    if (m)
        fv_lock_destroy(m->lock);
    free(m);
}

static notice *notice_of_age(mailbox *m, int age)
{
    return age < m->posted && age < MAILBOX_KEPT ? &m->kept[(m->posted - 1 - age) % MAILBOX_KEPT]
                                                 : NULL;
}

static void keep(mailbox *m, const notice *fresh, fv_notice_fn *echo)
{
    fv_lock_take(m->lock);
    const notice *newest = notice_of_age(m, 0);
    if (!newest || strcmp(newest->text.message, fresh->text.message) != 0) {
        m->kept[m->posted++ % MAILBOX_KEPT] = *fresh;
        if (echo)
            echo(NULL, fresh->text.message);
    }
    fv_lock_release(m->lock);
    mailbox_ring(m);
}

void mailbox_post(mailbox *m, tone kind, const char *format, ...)
{
    notice fresh = {.tone = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text.message, sizeof fresh.text.message, format, arguments);
    va_end(arguments);
    keep(m, &fresh, m->echo);
}

void mailbox_post_failure(mailbox *m, const fv_error *failure)
{
    keep(m, &(notice){*failure, TONE_ERROR}, NULL);
}

void mailbox_notice(void *m, const char *message)
{
    mailbox_post(m, TONE_PLAIN, "%s", message);
}

bool mailbox_read(mailbox *m, int age, notice *out)
{
    fv_lock_take(m->lock);
    const notice *found = notice_of_age(m, age);
    if (found)
        *out = *found;
    fv_lock_release(m->lock);
    return found != NULL;
}

int64_t mailbox_posted(mailbox *m)
{
    fv_lock_take(m->lock);
    const int64_t posted = m->posted;
    fv_lock_release(m->lock);
    return posted;
}

void mailbox_ring(void *user)
{
    mailbox *m = user;
    fv_lock_take(m->lock);
    if (!m->rung && m->wake)
        m->wake();
    m->rung = true;
    fv_lock_wake_all(m->lock);
    fv_lock_release(m->lock);
}

void mailbox_wait(mailbox *m, double timeout_s)
{
    fv_lock_take(m->lock);
    if (!m->rung && timeout_s > 0)
        fv_lock_wait_for(m->lock, timeout_s);
    m->rung = false;
    fv_lock_release(m->lock);
}

void mailbox_on_ring(mailbox *m, void (*wake)(void))
{
    fv_lock_take(m->lock);
    m->wake = wake;
    m->rung = false;
    fv_lock_release(m->lock);
}
