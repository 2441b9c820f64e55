// Real nodes, of one group whose file is "key".
#ifndef TEST_NODES_H
#define TEST_NODES_H

#include "files.h"
#include "program.h"

void set_up_group(void);
#define NetworkSuite(name) TestSuite(name, .init = set_up_group, .fini = leave_scratch_folder)

#define ONE_WORKER "--devices host --threads 1"
#define MEMBER "--group key --listen 127.0.0.1:0 " ONE_WORKER

typedef struct node {
    pid_t process;
    char address[64];
} node;

// As start(), with a line made as by printf.
__attribute__((format(printf, 2, 3))) pid_t launch(const char *program, const char *format, ...);

// Waits for the process to say where it listens.
node await_listening(pid_t process);

// On loopback. With a null `contact` it founds a tree.
node start_node(const char *name, const node *contact, const char *options);

// Waits until the process has said `words` on standard error.
void await_complaint(pid_t process, const char *words);

// Waits until a host worker of the process has computed something.
void await_work(pid_t process);

// Waits until `program` sees so many nodes from `contact`, and returns the list of cells, which is
// valid as that of json_of().
json_t *await_tree(const char *program, const node *contact, size_t nodes);

// Asserts that the process ends with `status`.
const outcome *finish_with(int status, pid_t process);

// Asserts that a node leaves in good order.
void stop_node(const node *leaver, int signal);

#endif
