// A step's values, scratch sizes and work sizes for one piece, as its `configure` leaves them.
#ifndef CLV_CONFIGURE_H
#define CLV_CONFIGURE_H

#include "task.h"

typedef struct clv_settings {
    cleave_launch launch;
    alignas(16) char values[CLEAVE_MAX_ARGS][CLEAVE_MAX_VALUE_SIZE];
} clv_settings;

// Unlocked. On a failure `*why` is a new string, or null.
cleave_status clv_configure(const cleave_task *task, const clv_step *step, unsigned device,
                            cleave_range indices, clv_settings *settings, char **why);

#endif
