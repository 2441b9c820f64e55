// The layout of a sky's buffer, in rows of doubles. This file is both C and OpenCL C.
//
// The first row has each body's GM and then each one's radius; an absent body's GM is 0. Each
// stretch of days then has SKY_TERMS rows: the divided differences of every body's x, y and z at
// so many evenly spaced times, from its start to its end.
#ifndef CLV_ORBITS_TABLE_H
#define CLV_ORBITS_TABLE_H

#define SKY_ROW 32 // three for each body, and padding to whole vectors
#define SKY_TERMS 8
#define SKY_STRETCH_DAYS 16.0
#define SECONDS_A_DAY 86400.0

#endif
