/* What any thread may send to the viewer's loop: notices, and a ring that ends its wait. */
#ifndef FV_VIEW_MAILBOX_H
#define FV_VIEW_MAILBOX_H

#include "core/error.h"

#define MAILBOX_KEPT 8

typedef struct mailbox mailbox;

typedef enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_ERROR } tone;

typedef struct notice {
    fv_error text;
    tone tone;
} notice;

/* Each notice is passed on to `echo`, unless that is NULL. */
fv_status mailbox_create(fv_notice_fn *echo, mailbox **out, fv_error *e);
void mailbox_destroy(mailbox *m);

/* A notice that repeats the newest one is dropped. */
void mailbox_post(mailbox *m, tone kind, const char *format, ...) FV_PRINTF(3, 4);
void mailbox_notice(void *m, const char *message); /* an fv_notice_fn */

/* For a failure that the program will end with, and print then: it is not echoed. */
void mailbox_post_failure(mailbox *m, const fv_error *failure);

/* Notice 0 is the newest. False past the last that is kept. */
bool mailbox_read(mailbox *m, int age, notice *out);
int64_t mailbox_posted(mailbox *m); /* how many there have been */

void mailbox_ring(void *user);                   /* takes a mailbox */
void mailbox_wait(mailbox *m, double timeout_s); /* for a ring since the last wait */

/* For a loop that waits elsewhere: from now on a ring also calls `wake`, unless that is NULL. */
void mailbox_on_ring(mailbox *m, void (*wake)(void));

#endif
