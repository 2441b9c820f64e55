// Long work: its progress, and signals in the middle of it.
#include "files.h"
#include "program.h"

#include <fcntl.h>
#include <glob.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

ProgramSuite(interrupt);

// Hours of work, in rows of a few milliseconds.
#define ENDLESS                                                                                    \
    "mandelbrot --size 64x60000 --center -0.1,0.75 --span 1e-9 --iterations 60000 "                \
    "--repeat 1000 -o a.png"

static double seconds_on(clockid_t clock) {
    struct timespec now;
    cr_assert(clock_gettime(clock, &now) == 0);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void await_cpu_seconds(pid_t process, double seconds) {
    clockid_t clock = 0;
    cr_assert(clock_getcpuclockid(process, &clock) == 0);
    while (seconds_on(clock) < seconds) {
        assert_running(process);
        usleep(10000);
    }
}

static const outcome *stop(pid_t process, int signal) {
    double sent = seconds_on(CLOCK_MONOTONIC);
    cr_assert(kill(process, signal) == 0);
    const outcome *done = finish(process);
    cr_assert(done->status == -signal, "status %d: %s", done->status, done->err);
    cr_assert(seconds_on(CLOCK_MONOTONIC) - sent < 3);
    return done;
}

static void assert_cancelled(pid_t process, int signal, size_t files) {
    cr_assert_str_eq(stop(process, signal)->err, "cleave: cancelled\n");
    cr_assert(count_files(".") == files);
}

// That nothing else is printed also shows that a file gets no progress.
Test(interrupt, ctrl_c_ends_long_work) {
    pid_t process = start(ENDLESS " --threads 1");
    await_cpu_seconds(process, 0.8);
    assert_cancelled(process, SIGINT, 0);
}

Test(interrupt, a_driver_does_not_swallow_the_signal) {
    run(0, "mandelbrot --size 8x8 -o warm.png --devices opencl");
    pid_t process = start(ENDLESS " --devices opencl");
    await_cpu_seconds(process, 1);
    assert_cancelled(process, SIGTERM, 1);
}

Test(interrupt, ctrl_c_ends_a_read_that_is_blocked) {
    cr_assert(mkfifo("pipe", 0600) == 0);
    pid_t process = start("tonemap pipe -o a.png");
    int pipe = open("pipe", O_WRONLY);
    cr_assert(write(pipe, "#?RADIANCE\n", 11) == 11);
    assert_cancelled(process, SIGINT, 1);
    close(pipe);
}

// A batch to PPM spends much of its time writing, so some of the signals fall within a write.
Test(interrupt, only_whole_files_are_left) {
    char name[16];
    write_scene("scene", 640, 480);
    for (int i = 0; i < 100; i++) {
        snprintf(name, sizeof name, "in%02d", i);
        cr_assert(link("scene", name) == 0);
    }
    cr_assert(mkfifo("pipe", 0600) == 0); // keeps the program from ever ending
    for (useconds_t delay = 0; delay < 8000; delay += 1000) {
        unlink("out/in00.ppm");
        pid_t process = start("tonemap in* pipe -o out/ --format ppm");
        await_file(process, "out/in00.ppm");
        usleep(delay);
        stop(process, SIGINT);

        glob_t found;
        cr_assert(glob("out/in??.ppm", 0, NULL, &found) == 0);
        cr_assert(found.gl_pathc == count_files("out"));
        for (size_t i = 0; i < found.gl_pathc; i++) {
            cr_assert(read_netpbm(found.gl_pathv[i]).height == 480);
        }
        globfree(&found);
    }
}

Test(interrupt, a_terminal_sees_progress) {
    int screen = -1, terminal = -1;
    char name[64], line[256], shown[256] = "";
    cr_assert(openpty(&screen, &terminal, name, NULL, NULL) == 0);
    snprintf(line, sizeof line, ENDLESS " 2>%s", name);
    pid_t process = start(line);
    for (size_t length = 0; !strchr(shown, '%'); length++) {
        cr_assert(length + 1 < sizeof shown && read(screen, &shown[length], 1) == 1, "%s", shown);
    }
    assert_says(shown, "\rmandelbrot [");
    cr_assert_str_empty(stop(process, SIGINT)->out);
}
