// The page, in a real browser. That takes seconds to start, so one test has all the steps.
#include "chromium.h"
#include "site.h"
#include "support/sysfs.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

NetworkSuite(browser);

#define HOSTILE "<img src=x onerror=alert(1)>&amp;"

#define BY_ID(id) "document.getElementById('" id "')"
#define IS_DONE "/ in /.test(" BY_ID("status") "?.value)"
#define ZOOM_IS(zoom) BY_ID("zoom") "?.value === '" zoom "×' && " IS_DONE
#define FIELD(name) "new URLSearchParams(location.hash.slice(1)).get('" name "')"
#define NEAR(name, value) "Math.abs(" FIELD(name) " - (" #value ")) < 1e-6"
#define NAMES "[...document.querySelectorAll('.name')].map(name => name.textContent).sort().join()"
#define PIXELS BY_ID("picture") ".toDataURL()"

static void set_screen(int width, int height, int density, bool is_phone) {
    devtools("Emulation.setDeviceMetricsOverride", "{s:i, s:i, s:i, s:b}", "width", width, "height",
             height, "deviceScaleFactor", density, "mobile", is_phone);
    devtools("Emulation.setTouchEmulationEnabled", "{s:b}", "enabled", is_phone);
}

static void visit(const site *web, const char *view) {
    devtools("Page.navigate", "{s:s++}", "url", web->url, "#", view);
}

static void mouse(const char *type, int x, int y) {
    devtools("Input.dispatchMouseEvent", "{s:s, s:i, s:i, s:s, s:i}", "type", type, "x", x, "y", y,
             "button", "left", "clickCount", 1);
}

static void press(const char *key) {
    devtools("Input.dispatchKeyEvent", "{s:s, s:s}", "type", "keyDown", "key", key);
}

// With two fingers, `gap` apart, unless that is 0.
static void touch(const char *type, int x, int y, int gap) {
    devtools("Input.dispatchTouchEvent",
             gap ? "{s:s, s:[{s:i, s:i}, {s:i, s:i}]}" : "{s:s, s:[{s:i, s:i}]}", "type", type,
             "touchPoints", "x", x - gap / 2, "y", y, "x", x + gap / 2, "y", y);
}

static void lift_fingers(void) {
    devtools("Input.dispatchTouchEvent", "{s:s, s:[]}", "type", "touchEnd", "touchPoints");
}

// The picture is 600 pixels each way, and starts 3 wide around -0.7.
static void explore_on_a_desktop(const site *web) {
    set_screen(960, 600, 1, false);
    visit(web, "");
    await_true(ZOOM_IS("1"));
    evaluate("void (first = " PIXELS ")");
    mouse("mousePressed", 290, 270);
    mouse("mouseReleased", 290, 270);
    await_true(ZOOM_IS("3") " && " NEAR("x", -0.75) " && " NEAR("y", 0.15) " && " NEAR("span", 1));
    await_true(PIXELS " !== first && " BY_ID("link") ".value === location.href");

    press("Backspace");
    await_true(ZOOM_IS("1") " && " PIXELS " === first && " BY_ID("back") ".disabled");
    mouse("mousePressed", 300, 300);
    mouse("mouseMoved", 200, 340);
    mouse("mouseReleased", 200, 340);
    await_true(NEAR("x", -0.2) " && " NEAR("y", 0.2) " && " NEAR("span", 3));
    press("ArrowLeft");
    await_true(NEAR("x", -0.5));

    visit(web, "x=0&y=1&span=2e-13&iterations=100");
    await_true(IS_DONE
               " && /e\\+13/.test(" BY_ID("zoom") ".value) && !" BY_ID("notice") ".innerText");
    press("+");
    await_true("/Doubles have run out/.test(" BY_ID("notice") ".innerText)");
    take_screenshot("exhausted");
}

static void watch_the_tree(const site *web, const node *victim) {
    visit(web, "x=-0.7436&y=0.1318&span=0.002&iterations=3000");
    press("o");
    await_true(NAMES " === '" HOSTILE ",desk,phone' && !document.querySelector('#tree img')");
    await_true(IS_DONE " && /battery 81%/.test(" BY_ID("tree") ".innerText)");
    await_true("/phone · host/.test(" BY_ID("bands") ".textContent)");
    take_screenshot("desktop");
    cr_assert(kill(victim->process, SIGKILL) == 0);
    await_true(NAMES " === 'desk,phone'");
}

static void explore_on_a_phone(const site *web) {
    set_screen(360, 700, 2, true);
    press("o");
    visit(web, "x=-0.75&y=0&span=3");
    await_true(IS_DONE " && " BY_ID("picture") ".width === 720");
    await_true("document.documentElement.scrollWidth === 360");
    touch("touchStart", 180, 200, 0);
    lift_fingers();
    await_true(NEAR("x", -0.75) " && " NEAR("span", 1));
    touch("touchStart", 180, 200, 100);
    touch("touchMove", 180, 200, 200);
    lift_fingers();
    await_true(IS_DONE " && " NEAR("span", 0.5));
    take_screenshot("phone");
}

static void cancel_by_leaving(const site *web) {
    set_screen(100, 100, 1, false);
    visit(web, ENDLESS);
    await_computing(web, true);
    press("0");
    await_true(ZOOM_IS("1"));
    await_computing(web, false);
}

Test(browser, the_page_explores_and_follows_the_tree) {
    const node hostile = start_node(HOSTILE, NULL, "--cell-size 2");
    char options[160];
    snprintf(options, sizeof options, MEMBER " --name desk --join %s --eager", hostile.address);
    const site web = start_site(options);
    setenv("CLEAVE_SYSFS",
           sysfs_write("class/power_supply/battery/type=Battery status=Discharging capacity=81"
                       " temp=305"),
           1);
    const node phone = start_node("phone", &hostile, "");
    start_chromium();
    explore_on_a_desktop(&web);
    watch_the_tree(&web, &hostile);
    explore_on_a_phone(&web);
    stop_node(&phone, SIGTERM);
    cancel_by_leaving(&web);
    stop_site(&web);
    await_true("/does not answer/.test(" BY_ID("census") ".innerText)");
    stop_chromium();
}
