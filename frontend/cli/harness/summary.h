// The report in a line of text, or with other nodes, a line for each.
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include <jansson.h>

void summary_print(FILE *out, const json_t *report);

#endif
