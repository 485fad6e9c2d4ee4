#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "apiserver/server.h"
#include "base/result.h"

// What controller-runtime's envtest expects of the programs `etcd` and `kube-apiserver`.
namespace kstage {

// Makes a folder of links by those names to this kstage, and one to kubectl if there is any.
Result<std::filesystem::path> LinkForEnvtest();

// Answers for health at --listen-client-urls until it is told to end, and stores nothing.
Result<> PlayEtcd(std::span<const std::string> flags);

// From the flags of a kube-apiserver. It reads the files that they name. A flag that is not
// honoured becomes a caveat.
Result<apiserver::Settings> SettingsFromFlags(std::span<const std::string> flags);

}  // namespace kstage
