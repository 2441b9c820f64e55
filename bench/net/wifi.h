// An emulated slow network, on which every packet shares one medium.
#ifndef BENCH_WIFI_H
#define BENCH_WIFI_H

#define WIFI_ADDRESS "192.0.2.1" // the only one there is; reserved for examples
#define WIFI_ROUND_TRIP_SECONDS 0.020
#define WIFI_BITS_PER_SECOND 50e6 // of IP packets, in both directions together
#define WIFI_MTU 1500

// Starts a thread that writes each packet of a TUN device back to it, when its time has come.
void shaper_start(int device);

// As TCP finds them.
struct gauged {
    double round_trip_seconds, bits_per_second;
};

struct gauged gauge_link(void);

#endif
