#include "local_cluster/programs.h"

#include <array>
#include <filesystem>
#include <utility>

#include "base/log.h"
#include "local_cluster/binaries.h"
#include "local_cluster/cluster_folder.h"

namespace kstage {
namespace {

// Each program, and the option that names it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kProgramOptions{{
    {kEtcd, "etcdBinary"},
    {kApiServer, "kubeApiserverBinary"},
    {kControllerManager, "kubeControllerManagerBinary"},
    {kScheduler, "kubeSchedulerBinary"},
    {kKubelet, "kwokControllerBinary"},
    {"kubectl", "kubectlBinary"},
    {"etcdctl", "etcdctlBinary"},
}};

std::optional<Release> ReleaseOf(const std::string& program) {
  if (!program.contains('/')) return std::nullopt;
  return Release::FindIn(VersionTextOf(program));
}

class ProgramChooser {
 public:
  ProgramChooser(const ClusterOptions& options, Installing installing)
      : options_(options),
        installs_(installing == Installing::kAllowed),
        binaries_(options.text("cacheDir")) {}

  Result<ClusterPrograms> Choose() && {
    KSTAGE_TRY(TakeNamed());
    PassOverKwok();
    if (options_.kubernetes) KSTAGE_TRY(TakeRelease(*options_.kubernetes));
    for (const std::string_view name : {kEtcd, kApiServer, kControllerManager, kScheduler}) {
      if (IsUsed(name)) KSTAGE_TRY(TakeUsual(std::string(name)));
    }
    PlaneReleases& releases = result_.releases;
    if (options_.embedded()) {
      releases.kubernetes = kEmbeddedKubernetes;
      return std::move(result_);
    }
    releases.etcd = ReleaseOf(path(kEtcd)).value_or(releases.etcd);
    releases.kubernetes =
        ReleaseOf(path(kApiServer)).value_or(options_.kubernetes.value_or(releases.kubernetes));
    if (options_.kubernetes && options_.kubernetes->series() != releases.kubernetes.series()) {
      return Fail("Kubernetes {} is wanted, but {} is of {}", options_.kubernetes->ToString(),
                  path(kApiServer), releases.kubernetes.ToString());
    }
    if (releases.kubernetes < kOldestKubernetes) return TooOld(releases.kubernetes);
    return std::move(result_);
  }

 private:
  static std::unexpected<Error> TooOld(const Release& release) {
    return Fail("Kubernetes {} is too old: a local cluster needs {} or later", release.ToString(),
                kOldestKubernetes.ToString());
  }

  const std::string& path(std::string_view name) const {
    return result_.paths.at(std::string(name));
  }

  bool IsUsed(std::string_view name) const {
    return options_.components.contains(name) && !(options_.embedded() && name == kApiServer);
  }

  Result<> TakeNamed() {
    for (const auto& [name, key] : kProgramOptions) {
      const bool is_used = name.ends_with("ctl") || IsUsed(name);
      if (!is_used || !options_.values.has(key)) continue;
      KSTAGE_ASSIGN(result_.paths[std::string(name)], Binaries::Check(options_.text(key)));
    }
    return {};
  }

  // It cannot check its callers, and has neither our webhooks nor the metrics API.
  void PassOverKwok() {
    const auto named = result_.paths.find(std::string(kKubelet));
    if (named == result_.paths.end() || !VersionTextOf(named->second).starts_with("kwok ")) return;
    Log(LogLevel::kWarning, "{} is KWOK's own controller, and is ignored: kstage is the kubelet",
        named->second);
    result_.paths.erase(named);
  }

  // It leaves the programs open if the usual ones are right.
  Result<> TakeRelease(const Release& wanted) {
    if (wanted < kOldestKubernetes) return TooOld(wanted);
    if (IsNamedOrUnused(kApiServer) && IsNamedOrUnused(kControllerManager) &&
        IsNamedOrUnused(kScheduler))
      return {};
    const std::optional<Release> usual =
        ReleaseOf(binaries_.Find(std::string(kApiServer)).value_or(""));
    if (usual && wanted.Accepts(*usual)) return {};
    if (!installs_) {
      const std::optional<std::string> folder = binaries_.FindKubernetes(wanted);
      if (!folder) result_.missing.push_back("Kubernetes " + wanted.ToString());
      TakeFrom(folder.value_or(""));
      return {};
    }
    Result<Release> nearest = binaries_.NearestKubernetes(wanted);
    if (!nearest && usual && usual->series() == wanted.series()) nearest = *usual;
    if (!nearest) {
      return Fail("{}; name the programs of Kubernetes {} with the --…-binary flags",
                  nearest.error().message, wanted.ToString());
    }
    if (!wanted.Accepts(*nearest)) {
      Log(LogLevel::kWarning, "Kubernetes {} is not to be had, so its nearest patch runs: {}",
          wanted.ToString(), nearest->ToString());
    }
    if (usual == *nearest) return {};
    KSTAGE_ASSIGN(const std::string folder, binaries_.ObtainKubernetes(*nearest));
    TakeFrom(folder);
    return {};
  }

  bool IsNamedOrUnused(std::string_view name) const {
    return result_.paths.contains(std::string(name)) || !IsUsed(name);
  }

  void TakeFrom(const std::filesystem::path& folder) {
    for (const std::string_view name :
         {kApiServer, kControllerManager, kScheduler, std::string_view("kubectl")})
      result_.paths.try_emplace(std::string(name), folder / name);
  }

  Result<> TakeUsual(const std::string& name) {
    if (result_.paths.contains(name)) return {};
    if (installs_) {
      KSTAGE_ASSIGN(result_.paths[name], binaries_.Obtain(name));
      return {};
    }
    const std::optional<std::string> found = binaries_.Find(name);
    if (!found) result_.missing.push_back(name);
    result_.paths[name] = found.value_or(name);
    return {};
  }

  const ClusterOptions& options_;
  bool installs_;
  Binaries binaries_;
  ClusterPrograms result_;
};

}  // namespace

Result<ClusterPrograms> ChoosePrograms(const ClusterOptions& options, Installing installing) {
  return ProgramChooser(options, installing).Choose();
}

}  // namespace kstage
