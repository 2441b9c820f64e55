// Everything an app needs to run tasks. Schedulers of your own take <cleave/scheduler.h>,
// outside takers <cleave/ledger.h>, and timelines <cleave/trace.h>.
//
// Unless its comment says otherwise, a call is safe from any thread, copies the descriptions and
// strings it is given, and explains a failure through cleave_last_error().
#ifndef CLEAVE_CLEAVE_H
#define CLEAVE_CLEAVE_H

#include <cleave/args.h>
#include <cleave/base.h>
#include <cleave/buffer.h>
#include <cleave/device.h>
#include <cleave/kernel.h>
#include <cleave/runtime.h>
#include <cleave/task.h>

#endif
