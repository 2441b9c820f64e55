// Words and numbers in the text headers of Radiance and PFM. Unlike strtod() and isspace(), these
// ignore the locale and need no terminating zero.
#ifndef CLV_IMAGE_TEXT_H
#define CLV_IMAGE_TEXT_H

#include "bytes.h"

bool clv_is_space(uint8_t character);
void clv_skip_spaces(clv_bytes *text);

// Takes a line and its LF or CRLF, which `line` leaves out. Fails if the line has no end.
bool clv_take_line(clv_bytes *text, clv_bytes *line);

// Both skip spaces first. A count that does not fit becomes SIZE_MAX.
bool clv_take_count(clv_bytes *text, size_t *count);
bool clv_take_real(clv_bytes *text, double *real);

#endif
