#pragma once

#include <map>
#include <string>

#include "local_cluster/cluster_options.h"

namespace kstage {

// By an option's key: the flag, the variable or the field that has set it.
using OptionOrigins = std::map<std::string, std::string, std::less<>>;

// Refuses, by name, what the runtime cannot honour. For an embedded cluster, it also divides the
// components into processes and built-in ones. `departures` are the options that are not as by
// default.
void FitToRuntime(ClusterOptions& options, const OptionOrigins& departures,
                  Diagnostics& diagnostics);

}  // namespace kstage
