// cleave store, on processes that keep files.
#include "nodes.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

NetworkSuite(store);

static node contact; // which the commands ask

__attribute__((format(printf, 1, 2))) static pid_t start_store(const char *format, ...) {
    char line[256];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    return launch(CLEAVE, "store --group key --join %s %s", contact.address, line);
}

#define store(status, ...) finish_with(status, start_store(__VA_ARGS__))

static void shell(const char *line) {
    finish_with(0, launch("sh -c", "'%s'", line));
}

static node start_holder(const char *name, const node *through, const char *quota) {
    char options[64];
    snprintf(options, sizeof options, "--state ../%s --quota %s", name, quota);
    return start_node(name, through, options);
}

Test(store, a_file_goes_in_and_comes_out) {
    contact = start_holder("a", NULL, "1G");
    start_holder("b", &contact, "1G");
    shell("seq 400000 >long && echo hello >short");
    assert_says(store(0, "put long 'papers/my scan'")->out, "papers/my scan: 2688895 bytes, on ");
    store(0, "put --copies 1 -- - -dash <short");
    cr_assert_str_eq(store(0, "get -- -dash -")->out, "hello\n");
    cr_assert_str_empty(store(0, "get 'papers/my scan' short")->out);
    shell("cmp long short");

    const outcome *done = store(0, "ls");
    assert_says(done->out, "      6  20");
    assert_says(done->out, "  1/1  ");
    assert_says(done->out, "  -dash\n2688895  20");
    const char *name = NULL, *date = NULL, *first = NULL, *second = NULL;
    int size = 0, copies = 0;
    unpack(json_of(store(0, "ls papers/ --json")), "{s:[{s:s, s:i, s:s, s:i, s:[ss!]}!]}", "files",
           "name", &name, "size", &size, "date", &date, "copies", &copies, "holders", &first,
           &second);
    cr_assert(strcmp(name, "papers/my scan") == 0 && size == 2688895 && copies == 2);
    cr_assert(*first + *second == 'a' + 'b' && strlen(date) == strlen("2000-01-01T00:00:00Z"));

    store(0, "rm 'papers/my scan'");
    assert_says(store(1, "rm 'papers/my scan'")->err, "no such file");
    assert_says(store(1, "get 'papers/my scan' short")->err, "no such file");
    shell("cmp long short");
    cr_assert(count_files(".") == 3);
}

Test(store, a_failure_says_what_to_do) {
    contact = start_node("bare", NULL, "");
    shell("seq 1000 >small && seq 2000 >large");
    assert_says(store(1, "put small x")->err, "--state DIR");
    start_holder("a", &contact, "4k");
    assert_says(store(1, "put small x")->err, "--copies 1");
    store(0, "put small x --copies 1");
    assert_says(store(1, "put large y --copies 1")->err, "quota");
    assert_says(run(1, "node " MEMBER " --state ../a")->err, "in use by another node");
    assert_says(run(1, "node " MEMBER " --state small")->err, "Not a directory");

    assert_says(store(2, "get x key")->err, "would overwrite");
    assert_says(run(2, "mersenne 2 9 --trace key " MEMBER)->err, "would overwrite");
    assert_says(store(1, "put nothing y")->err, "cannot read nothing: No such file");
    assert_says(store(1, "put . y")->err, "it is a folder");
    assert_says(store(2, "put small 'tab\there'")->err, "control characters");
    assert_says(store(1, "get x .")->err, "it is a folder");
    assert_says(store(1, "get x nowhere/x")->err, "No such file");
    assert_says(store(1, "get x - >&-")->err, "standard output: Bad file");
    assert_says(store(1, "put - y <&-")->err, "Bad file");
    assert_says(store(1, "rm x --copies 2")->err, "start those that are away");
    assert_says(store(1, "get x - >/dev/full")->err, "standard output: No space");
    assert_says(finish_with(1, launch("prlimit --fsize=1000 " CLEAVE,
                                      "store get x copy --group key --join %s", contact.address))
                    ->err,
                "cannot write copy: File too large");
    cr_assert(!exists("copy"));
}

static int screen = -1; // the far side of the latest terminal

static void await_on_screen(const char *words) {
    char shown[1 << 14] = "";
    for (size_t length = 0; !strstr(shown, words); length++) {
        cr_assert(length + 1 < sizeof shown && read(screen, &shown[length], 1) == 1, "%s", shown);
    }
}

static pid_t start_on_terminal(const char *line, const char *progress) {
    int terminal = -1;
    char name[64];
    cr_assert(openpty(&screen, &terminal, name, NULL, NULL) == 0);
    const pid_t process = start_store("%s 2>%s", line, name);
    await_on_screen(progress);
    close(terminal);
    return process;
}

// A frozen node holds the commands up.
Test(store, ctrl_c_and_a_changing_file_leave_nothing) {
    contact = start_holder("a", NULL, "1G");
    write_text("file", "first");
    cr_assert(mkfifo("pipe", 0600) == 0);
    pid_t process = start_store("put pipe x --copies 1");
    const int pipe = open("pipe", O_WRONLY);
    cr_assert(write(pipe, "part", 4) == 4 && kill(process, SIGINT) == 0);
    cr_assert_str_eq(finish_with(-SIGINT, process)->err, "cleave: cancelled\n");
    close(pipe);

    cr_assert(kill(contact.process, SIGSTOP) == 0);
    process = start_on_terminal("get x copy", "\rget  0.0 MB");
    cr_assert(kill(process, SIGINT) == 0);
    finish_with(-SIGINT, process);
    process = start_on_terminal("put file x --copies 1", "\rput [");
    write_text("file", "first, and more");
    cr_assert(kill(contact.process, SIGCONT) == 0);
    await_on_screen("it changed while it was being read");
    finish_with(1, process);
    cr_assert_str_empty(store(0, "ls")->out);
    cr_assert(count_files(".") == 3);
}

Test(store, a_full_disk_refuses_a_put_and_can_still_be_emptied) {
    const char *unshare = geteuid() == 0 ? "unshare -m" : "unshare -rm";
#define MOUNT "mount -t tmpfs -o size=1600k none ../a"
    cr_assert(mkdir("../a", 0700) == 0);
    if (finish(start_program(unshare, MOUNT))->status != 0) {
        cr_skip_test("cannot mount in a namespace");
    }
    contact = await_listening(launch(unshare, "sh -c \"" MOUNT " && exec " CLEAVE " node " MEMBER
                                              " --state ../a --quota 1G\""));
    shell("seq 50000 >first && seq 2 60000 >second");
    store(0, "put first first --copies 1");
    assert_says(store(1, "put second second --copies 1")->err, "No space left on device");
    store(0, "get first copy");
    shell("cmp first copy");
    store(0, "rm first");
    store(0, "put first again --copies 1");
}

Test(store, a_killed_node_whose_log_is_lost_does_not_start_empty) {
    contact = start_holder("a", NULL, "1G");
    store(0, "put key x --copies 1");
    cr_assert(kill(contact.process, SIGKILL) == 0);
    finish_with(-SIGKILL, contact.process);
    cr_assert(rename("../a/store.db-wal", "log") == 0);
    assert_says(run(1, "node " MEMBER " --state ../a")->err, "store.db-wal is missing");
    cr_assert(rename("log", "../a/store.db-wal") == 0);
    contact = start_holder("a", NULL, "1G");
    store(0, "get x copy");
}

Test(store, a_write_that_is_cut_short_names_the_cause) {
    contact =
        await_listening(launch("prlimit --fsize=700001 " CLEAVE, "node " MEMBER " --state ../a"));
    shell("seq 200000 >large");
    assert_says(store(1, "put large x --copies 1")->err, "File too large");
}

// It was made by a node, and stays as it is: later versions must read it. To keep it small, the
// file of several chunks was put with chunks of 1,000 bytes.
Test(store, a_state_folder_of_version_1_opens_whole) {
    shell("cp -r \"" STATE_FIXTURE "\" ../a && seq 13000 >expected");
    contact = start_holder("a", NULL, "1G");
    const char *date = NULL;
    unpack(json_of(store(0, "ls --json")), "{s:[{s:s}{}{}{}!]}", "files", "date", &date);
    cr_assert_str_eq(date, "2027-01-02T16:54:41Z");
    cr_assert_str_empty(store(0, "get empty -")->out);
    cr_assert_str_eq(store(0, "get 'notes/写真 1' -")->out, "second\n");
    store(0, "get 'two segments' copy");
    shell("cmp expected copy");
    store(0, "get 'three chunks' copy");
    shell("seq 700 | cmp - copy");
    store(1, "get deleted -");
    cr_assert_str_empty(peek(contact.process)->err);
}

// Every version of every file is numbered, and starts with that number.
enum { HOLDERS = 3, NAMES = 4, ABSENT = 0, MOST_VERSIONS = 4096, ROUNDS = 3 };

typedef struct history {
    unsigned seed, versions;
    node holders[HOLDERS];
    pid_t commands[NAMES];
    unsigned pending[NAMES]; // what the command would leave

    // What was last acknowledged, and whatever has been tried since.
    bool may_have[NAMES][MOST_VERSIONS];
} history;

static unsigned roll(history *self, unsigned sides) {
    return (unsigned)rand_r(&self->seed) % sides;
}

// One in four has two chunks.
static void write_version(const char *path, unsigned version) {
    const off_t size = (version % 4 ? 1000 : 2 << 20) + (off_t)version;
    const int fd = creat(path, 0600);
    cr_assert(dprintf(fd, "%u\n", version) > 0 && lseek(fd, size, SEEK_SET) == size &&
              dprintf(fd, "%u\n", version) > 0 && close(fd) == 0);
}

static void start_change(history *self, unsigned name) {
    const bool deletes = roll(self, 3) == 0 || self->versions + 1 == MOST_VERSIONS;
    const char path[] = {(char)('0' + name), '\0'};
    self->pending[name] = deletes ? ABSENT : ++self->versions;
    self->may_have[name][self->pending[name]] = true;
    write_version(path, self->pending[name]);
    contact = self->holders[roll(self, HOLDERS)];
    self->commands[name] =
        deletes ? start_store("rm %s", path) : start_store("put %s %s", path, path);
}

// Returns whether the command has ended.
static bool reap(history *self, unsigned name, int flags) {
    int status = 0;
    if (waitpid(self->commands[name], &status, flags) == 0) {
        return false;
    }
    if (status == 0) {
        memset(self->may_have[name], 0, sizeof self->may_have[name]);
        self->may_have[name][self->pending[name]] = true;
    }
    return true;
}

// The moment is counted in commands, so that some are acknowledged however slow the machine is.
static void change_files_until_killed(history *self) {
    for (unsigned name = 0; name < NAMES; name++) {
        start_change(self, name);
    }
    for (unsigned left = NAMES + roll(self, NAMES), name = 0; left > 0; name = (name + 1) % NAMES) {
        usleep(250);
        if (reap(self, name, WNOHANG)) {
            start_change(self, name);
            left--;
        }
    }
    for (unsigned i = 0, first = roll(self, HOLDERS); i < HOLDERS; i++) {
        usleep(roll(self, 10000));
        const pid_t victim = self->holders[(first + i) % HOLDERS].process;
        cr_assert(kill(victim, SIGKILL) == 0);
        finish_with(-SIGKILL, victim);
    }
    for (unsigned name = 0; name < NAMES; name++) {
        kill(self->commands[name], SIGKILL);
        reap(self, name, 0);
    }
}

static void restart(history *self) {
    contact = self->holders[0] = start_holder("a", NULL, "1G");
    pid_t others[HOLDERS];
    for (int i = 1; i < HOLDERS; i++) {
        others[i] =
            launch(CLEAVE, "node " MEMBER " --state ../%c --join %s", 'a' + i, contact.address);
    }
    for (int i = 1; i < HOLDERS; i++) {
        self->holders[i] = await_listening(others[i]);
    }
}

static void check_file(const history *self, unsigned name, unsigned round) {
    const outcome *done = finish(start_store("get %u copy", name));
    char start[16] = "";
    if (done->status == 0) {
        read_text("copy", start, sizeof start);
    } else {
        assert_says(done->err, "no such file");
    }
    const unsigned version = (unsigned)strtoul(start, NULL, 10);
    cr_assert(version < MOST_VERSIONS && self->may_have[name][version],
              "after round %u, file %u is at version %u", round, name, version);
    if (done->status == 0) {
        write_version("expected", version);
        shell("cmp expected copy");
    }
}

Test(store, killing_every_node_undoes_nothing_that_was_acknowledged) {
    const char *wanted = getenv("CLEAVE_KILL_ROUNDS");
    const unsigned rounds = wanted ? (unsigned)strtoul(wanted, NULL, 10) : ROUNDS;
    static history self;
    self.seed = rounds;
    for (unsigned name = 0; name < NAMES; name++) {
        self.may_have[name][ABSENT] = true;
    }
    restart(&self);
    for (unsigned round = 0; round < rounds; round++) {
        change_files_until_killed(&self);
        restart(&self);
        for (unsigned name = 0; name < NAMES; name++) {
            check_file(&self, name, round);
        }
    }
}
