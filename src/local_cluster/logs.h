#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "local_cluster/cluster_folder.h"

namespace kstage {

// The path of the log of a component, or of "audit".
Result<std::string> FindLog(const ClusterFolder& folder, const std::string& name);

// Gives it to `show` piece by piece; with `follow`, until the cluster is deleted.
Result<> ReadLog(const ClusterFolder& folder, const std::string& path, bool follow,
                 const std::function<Result<>(std::string_view)>& show);

// Copies the logs and the settings, but no key, to a folder that holds no earlier export. The names
// are kwokctl's.
Result<> ExportLogs(const ClusterFolder& folder, const std::filesystem::path& target);

}  // namespace kstage
