#include "chart/svg.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

void clv_svg_begin(FILE *svg, int width, int height) {
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='Helvetica, Arial, sans-serif' font-size='11.5' fill='" CLV_INK "'>\n",
            width, height, width, height);
}

// The bytes of the first letter; 0 unless it is UTF-8 and XML allows it.
static size_t letter_length(const unsigned char *text) {
    static const uint32_t least[] = {0, ' ', 0x80, 0x800, 0x10000};
    if ((*text & 0xC0) == 0x80 || *text >= 0xF8) {
        return 0;
    }
    const size_t length = *text < 0x80 ? 1 : *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    uint32_t code = length == 1 ? *text : *text & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (text[i] & 0x3FU);
    }
    const bool is_reserved = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF;
    return code >= least[length] && code <= 0x10FFFF && !is_reserved ? length : 0;
}

void clv_svg_text(FILE *svg, double x, double y, const char *style, const char *text) {
    fprintf(svg, "<text x='%.0f' y='%.0f' %s>", x, y, style);
    while (*text) {
        const size_t length = letter_length((const unsigned char *)text);
        if (length == 0) {
            fputs("&#xFFFD;", svg);
        } else if (strchr("<>&", *text)) {
            fprintf(svg, "&#%d;", *text);
        } else {
            fwrite(text, 1, length, svg);
        }
        text += length > 0 ? length : 1;
    }
    fputs("</text>\n", svg);
}

double clv_round_step(double span) {
    const double power = pow(10, floor(log10(span / 5))), rough = span / 5 / power;
    return power * (rough <= 1 ? 1 : rough <= 2 ? 2 : rough <= 5 ? 5 : 10);
}
