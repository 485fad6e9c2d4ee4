#pragma once

#include <string_view>

#include "base/diagnostic.h"
#include "cli/command.h"

namespace kstage::cli {

// To standard output. It is a failure if that cannot be written, as on a full disk.
ExitCode Print(std::string_view text);

// For a command that also writes files: it goes on when nobody reads its output any more.
void OutliveOutput();

// To standard error. Returns kFailure.
ExitCode PrintError(std::string_view message);

// To standard error. Returns whether none of them is an error.
bool PrintDiagnostics(const Diagnostics& diagnostics);

// For commands on virtual time: log lines look like diagnostics, without the time of day.
void LogWithoutTimes();

}  // namespace kstage::cli
