#include "local_cluster/logs.h"

#include <fcntl.h>

#include <array>
#include <thread>

#include "base/file.h"

namespace kstage {

Result<std::string> FindLog(const ClusterFolder& folder, const std::string& name) {
  KSTAGE_ASSIGN(const ClusterRecord record, folder.Read());
  if (record.Find(name) != nullptr) return folder.log(name);
  if (record.embedded && name == kKubelet) return folder.log(kApiServer);
  if (record.embedded && name == "audit") return Fail("the runtime embedded keeps no audit log");
  if (name == "audit") {
    if (access(folder.log(name).c_str(), F_OK) == 0) return folder.log(name);
    return Fail("there is no audit log: create the cluster with --kube-audit-policy");
  }
  std::string names;
  for (const Component& component : record.components) names += component.name + ", ";
  return Fail("the cluster has no component \"{}\"; name one of {}or audit", name, names);
}

Result<> ReadLog(const ClusterFolder& folder, const std::string& path, bool follow,
                 const std::function<Result<>(std::string_view)>& show) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : -1;
    if (size < 0) return Fail("cannot read {}: {}", path, SystemMessage());
    KSTAGE_TRY(show({buffer.data(), static_cast<size_t>(size)}));
    if (size > 0) continue;
    if (!follow || !folder.exists()) return {};
    std::this_thread::sleep_for(100ms);
  }
}

Result<> ExportLogs(const ClusterFolder& folder, const std::filesystem::path& target) {
  namespace fs = std::filesystem;
  KSTAGE_TRY(folder.Read());
  std::error_code error;
  if (fs::exists(target / "kwok.yaml", error))
    return Fail("{} holds an earlier export; remove it, or name another folder", target.string());
  constexpr auto kReplace = fs::copy_options::overwrite_existing;
  fs::create_directories(target / "components", error);
  if (!error)
    fs::copy(folder.path() / "logs", target / "components", kReplace | fs::copy_options::recursive,
             error);
  if (!error) fs::copy(folder.path() / "cluster.yaml", target, kReplace, error);
  if (error) return Fail("cannot export to {}: {}", target.string(), SystemMessage(error.value()));
  // A cluster that was created without documents has no such file.
  return WriteFile(target / "kwok.yaml", ReadFile(folder.configuration()).value_or(""), 0600);
}

}  // namespace kstage
