// Ctrl-C, SIGTERM and SIGHUP. OpenCL drivers install handlers of their own, so the signals are
// blocked everywhere and one thread waits for them. It cancels all tasks, lets files that are being
// written be removed, and ends the process by the same signal, whatever else is blocked.
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <cleave/node.h>

// The first call must come before any other thread starts. Complains and returns false if it
// cannot.
bool interrupt_start(void);

// For a process that leaves it to another to say that the work was cancelled.
void interrupt_quietly(void);

// Makes the next signal a request to stop, which interrupt_await() waits for. A SIGINT after that
// ends the process as usual.
void interrupt_expect(void);
void interrupt_await(void);

// Names the runtime to cancel: null before it is destroyed.
void interrupt_set_runtime(cleave_runtime *runtime);

// Names a node that is to say goodbye first: null before it is destroyed.
void interrupt_set_node(cleave_node *node);

// For work that outlives the process: only Ctrl-C then cancels it. `farewell` runs before the node
// says goodbye. Null undoes this.
typedef void farewell_fn(cleave_node *node, bool is_cancelled);
void interrupt_set_farewell(farewell_fn *farewell);

// Between these a thread may have a partial file or use the node, and the process waits for it.
void interrupt_hold(void);
void interrupt_release(void);

// For a holder whose work cancelling the runtime does not reach.
bool interrupt_has_come(void);

// After a signal this does not return, so cancelled work is never reported as a failure.
void interrupt_yield(void);

#endif
