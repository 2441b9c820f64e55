// The parts that every SVG picture is made of. Callers look for failed writes with ferror().
#ifndef CLV_CHART_SVG_H
#define CLV_CHART_SVG_H

#include <stdio.h>

// Pictures have no background, and every colour is a middle tone that reads on white and on black.
#define CLV_INK "#737d88"

// The caller ends the picture with "</svg>\n".
void clv_svg_begin(FILE *svg, int width, int height);

// The style is attributes, written as they are. The text stays text, whatever bytes it holds.
void clv_svg_text(FILE *svg, double x, double y, const char *style, const char *text);

// The least of 1, 2 or 5 times a power of ten that covers a positive span in five steps.
double clv_round_step(double span);

#endif
