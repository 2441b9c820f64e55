// The parser of cleave-bench alone, since the tests build none of its rows.
#include "driver/options.h"
#include "driver/row.h"

const struct suite suites[] = {{0}};

int main(int argc, char **argv) {
    options_parse(argc, argv);
}
