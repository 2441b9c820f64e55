// Words that `cleave devices` and the web page share.
#ifndef CLI_DEVICES_H
#define CLI_DEVICES_H

#include <cleave/device.h>
#include <cleave/power.h>
#include <jansson.h>

// "cpu" or "gpu".
const char *processor_name(cleave_device_kind kind);

json_t *describe_power(const cleave_power *power);

#endif
