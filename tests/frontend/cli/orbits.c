// cleave orbits
#include "files.h"
#include "program.h"

ProgramSuite(orbits);

// New Horizons left on that day, and passed Jupiter at the end of February 2007.
Test(orbits, the_default_search_reaches_pluto_by_way_of_jupiter) {
    const char *launch = NULL, *helper = NULL, *passed = NULL;
    double gain = 0, distance = 0;
    int arrives = 0;
    unpack(json_of(run(0, "orbits --devices host --json -o a.ppm --size 200x100")),
           "{s:{s:{s:s}, s:[{s:s, s:s, s:f}!], s:{s:f}, s:b}}", "result", "launch", "date", &launch,
           "flybys", "body", &helper, "date", &passed, "gain", &gain, "closest", "distance",
           &distance, "arrives", &arrives);
    cr_assert_str_eq(launch, "2006-01-19");
    cr_assert_str_eq(helper, "Jupiter");
    cr_assert(strcmp(passed, "2007-02-20") > 0 && strcmp(passed, "2007-03-20") < 0, "%s", passed);
    cr_assert(arrives && gain > 2 && gain < 5 && distance > 1188.3 && distance <= 3 * 1188.3);
    const netpbm picture = read_netpbm("a.ppm");
    size_t amber = 0;
    for (size_t i = 0; i < picture.width * picture.height; i++) {
        amber += picture.bytes[3 * i] == 0xFF && picture.bytes[3 * i + 1] == 0xA8;
    }
    cr_assert(picture.width == 200 && amber > 60 && amber < 400, "%zu", amber);
}

// At this speed the first start ends in a graze of Venus that turns too little.
Test(orbits, a_search_that_is_stuck_starts_over) {
    const char *text = run(0, "orbits --target mercury --speed 4.4 --devices host")->out;
    assert_says(text, "fly-by of Venus");
    assert_says(text, "arrived");
}

Test(orbits, the_route_is_the_same_on_any_number_of_threads) {
    const outcome one = *run(0, "orbits --target Mars --devices host --threads 1");
    assert_says(one.out, "closest approach to Mars");
    assert_says(one.out, "arrived");
    const char *five = run(0, "orbits --target mars --devices host --threads 5")->out;
    cr_assert(strncmp(five, one.out, (size_t)(strstr(one.out, "computed in") - one.out)) == 0);
}

Test(orbits, dates_are_those_of_the_calendar) {
    const char *const line = "orbits --years 0.01 --refine 0 --devices host --date";
    assert_says(run(0, "%s 2000-02-29", line)->out, "2000-02-29  launch");
    assert_says(run(0, "%s 1899-12-31", line)->out, "no arrival after 0 refinements");
    assert_says(run(2, "%s 1900-02-29", line)->err, "is not a day");
    assert_says(run(2, "%s 19.01.2006", line)->err, "is not a day");
    assert_says(run(2, "orbits --target earth")->err, "is not one of mercury");
    assert_says(run(2, "orbits --target mars --via mars")->err, "is the target");
}
