#include "chromium.h"

#include "nodes.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// It resolves no names, and so reaches nothing but loopback.
#define FLAGS                                                                                      \
    "--headless --remote-debugging-pipe --user-data-dir=profile --disable-gpu --disable-quic"      \
    " --no-first-run --disable-background-networking --disable-component-update --disable-sync"    \
    " --disable-extensions --disable-dev-shm-usage --no-proxy-server --no-startup-window"          \
    " '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"

static pid_t browser;
static FILE *commands, *replies;
static json_t *session, *latest;

static json_t *read_reply(void) {
    char *text = NULL;
    size_t size = 0;
    cr_assert(getdelim(&text, &size, '\0', replies) > 0, "Chromium ended:\n%s", peek(browser)->err);
    json_decref(latest);
    latest = json_loads(text, 0, NULL);
    cr_assert(latest && !json_object_get(latest, "error") && !strstr(text, "exceptionDetails") &&
                  !strstr(text, "\"source\":\"security\""),
              "%s", text);
    free(text);
    return latest;
}

json_t *devtools(const char *method, const char *format, ...) {
    va_list args;
    va_start(args, format);
    json_t *call = json_pack("{s:i, s:s, s:o, s:O*}", "id", 1, "method", method, "params",
                             json_vpack_ex(NULL, 0, format, args), "sessionId", session);
    va_end(args);
    cr_assert(json_dumpf(call, commands, 0) == 0 && putc('\0', commands) == 0 && !fflush(commands));
    json_decref(call);
    while (!json_object_get(read_reply(), "id")) {
    }
    return json_object_get(latest, "result");
}

// It reads descriptor 3 and writes 4. Unlike sh, bash can name descriptors above 9.
void start_chromium(void) {
    int in[2], out[2];
    cr_assert(pipe(in) == 0 && pipe(out) == 0);
    fcntl(in[1], F_SETFD, FD_CLOEXEC);
    fcntl(out[0], F_SETFD, FD_CLOEXEC);
    browser = launch("bash", "-c \"HOME=\\$PWD exec chromium " FLAGS " %s 30<&%d 4>&%d 3<&30\"",
                     geteuid() == 0 ? "--no-sandbox" : "", in[0], out[1]);
    close(in[0]);
    close(out[1]);
    commands = fdopen(in[1], "w");
    replies = fdopen(out[0], "r");
    json_t *tab = devtools("Target.createTarget", "{s:s}", "url", "about:blank");
    session =
        json_incref(json_object_get(devtools("Target.attachToTarget", "{s:O, s:b}", "targetId",
                                             json_object_get(tab, "targetId"), "flatten", true),
                                    "sessionId"));
    devtools("Runtime.enable", "{}");
    devtools("Log.enable", "{}");
}

void stop_chromium(void) {
    fclose(commands);
    finish(browser);
    fclose(replies);
}

json_t *evaluate(const char *expression) {
    json_t *outcome =
        devtools("Runtime.evaluate", "{s:s, s:b}", "expression", expression, "returnByValue", true);
    return json_object_get(json_object_get(outcome, "result"), "value");
}

void await_true(const char *expression) {
    for (int tries = 0; !json_is_true(evaluate(expression)); tries++, usleep(40000)) {
        if (tries == 1000) {
            cr_assert_fail("never true: %s\nat %s", expression,
                           json_string_value(evaluate("location + document.body.innerText")));
        }
    }
}

void take_screenshot(const char *name) {
    const char *folder = getenv("CLEAVE_SCREENSHOTS");
    if (folder) {
        json_t *data = json_object_get(devtools("Page.captureScreenshot", "{}"), "data");
        write_text("../screenshot", json_string_value(data));
        finish_with(0, launch("base64", "-d ../screenshot >'%s/%s.png'", folder, name));
    }
}
