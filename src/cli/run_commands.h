#pragma once

#include <memory>
#include <vector>

#include "cli/command.h"
#include "results/demand.h"
#include "results/prices.h"
#include "results/recording.h"

// The commands that record, report and replay a run, and the flags that others share with them.
namespace kstage::cli {

// Each is in the file of its name.
Command RecordCommand();
Command ReportCommand();
Command ReplayCommand();

// --record
Flag RecordFlag();
// Null without that flag.
Result<std::unique_ptr<results::RecordingWriter>> RecordingOf(const Arguments& arguments);

// --prices
Flag PricesFlag();
Result<results::Prices> PricesOf(const Arguments& arguments);

// --speed and --with-nodes
std::vector<Flag> ReplayFlags();
// An error is bad usage.
Result<results::ReplayOptions> ReplayOptionsOf(const Arguments& arguments);

}  // namespace kstage::cli
