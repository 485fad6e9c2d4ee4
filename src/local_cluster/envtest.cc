#include "local_cluster/envtest.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "base/file.h"
#include "base/random.h"
#include "local_cluster/binaries.h"
#include "local_cluster/cluster_folder.h"
#include "net/certificate_authority.h"
#include "net/url.h"

namespace kstage {
namespace {

// Several test suites may do this at once.
Result<> ReplaceLink(const std::filesystem::path& link, const std::filesystem::path& target) {
  const std::string fresh = fmt::format("{}.{}", link.string(), getpid());
  std::error_code error;
  std::filesystem::create_directories(link.parent_path(), error);
  if (!error) std::filesystem::create_symlink(target, fresh, error);
  if (!error) std::filesystem::rename(fresh, link, error);
  if (error) return Fail("cannot make the link {}: {}", link.string(), error.message());
  return {};
}

// The values of a repeated flag are joined with commas.
std::map<std::string, std::string> ByName(std::span<const std::string> flags) {
  std::map<std::string, std::string> values;
  for (const std::string& flag : flags) {
    const auto [name, value] =
        std::pair<std::string, std::string>(absl::StrSplit(flag, absl::MaxSplits('=', 1)));
    values[name] += values[name].empty() ? value : "," + value;
  }
  return values;
}

Result<> RequireLoopback(std::string_view flag, std::string_view host) {
  if (host.empty() || host == "127.0.0.1" || host == "localhost") return {};
  return Fail("{}: kstage listens only on 127.0.0.1, and not on {}", flag, host);
}

// It asks for what the served cluster does anyway, or makes no difference to a client.
bool IsHarmless(std::string_view name, std::string_view value) {
  constexpr std::string_view kNames[] = {"--advertise-address",
                                         "--etcd-servers",
                                         "--insecure-port",
                                         "--service-account-issuer",
                                         "--service-account-key-file",
                                         "--v",
                                         "-v"};
  return std::ranges::contains(kNames, name) ||
         (name == "--authorization-mode" && value == "RBAC") ||
         (name == "--allow-privileged" && value != "false");
}

}  // namespace

Result<std::filesystem::path> LinkForEnvtest() {
  std::error_code error;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return Fail("cannot find this program: {}", error.message());
  KSTAGE_ASSIGN(const std::filesystem::path home, StateFolder());
  // Each copy of kstage has its own.
  std::filesystem::path folder =
      home / "envtest" / fmt::format("{:016x}", Random(0).Fork(self.string()).Next());
  for (const std::string_view name : {kEtcd, kApiServer})
    KSTAGE_TRY(ReplaceLink(folder / name, self));
  if (const std::optional<std::string> kubectl = Binaries().Find("kubectl"))
    KSTAGE_TRY(ReplaceLink(folder / "kubectl", *kubectl));
  return folder;
}

Result<> PlayEtcd(std::span<const std::string> flags) {
  const Result<Url> url = Url::Parse(ByName(flags)["--listen-client-urls"]);
  if (!url) return Fail("--listen-client-urls: {}", url.error().message);
  KSTAGE_TRY(RequireLoopback("--listen-client-urls", url->address.host));
  EventLoop loop;
  bool stopping = false;
  for (const int signal : {SIGINT, SIGTERM}) loop.OnSignal(signal, [&] { stopping = true; });
  KSTAGE_ASSIGN(
      const auto server,
      HttpServer::Listen(loop, {.address = fmt::format("127.0.0.1:{}", url->address.port)},
                         [](const ServerRequest& request) {
                           if (request.path() == "/health")
                             return HttpResponse::Text(200, R"({"health":"true"})");
                           return HttpResponse::Text(404, "this is kstage, which has no etcd\n");
                         }));
  loop.RunUntil([&] { return stopping; }, Time::max());
  return {};
}

Result<apiserver::Settings> SettingsFromFlags(std::span<const std::string> flags) {
  std::map<std::string, std::string> given = ByName(flags);
  const auto take = [&](const std::string& name) {
    const auto flag = given.extract(name);
    return flag ? flag.mapped() : "";
  };
  const auto file = [&](const std::string& name,
                        std::string_view below = "") -> Result<std::string> {
    if (!given.contains(name)) return Fail("{} is needed", name);
    return ReadFile(given[name] + std::string(below));
  };
  apiserver::Settings settings;
  if (uint32_t port = 0;
      absl::SimpleAtoi(take("--secure-port"), &port) && port > 0 && port <= UINT16_MAX) {
    settings.port = port;
  } else {
    return Fail("--secure-port must be a port");
  }
  KSTAGE_TRY(RequireLoopback("--bind-address", take("--bind-address")));
  KSTAGE_ASSIGN(settings.identity.certificate, file("--cert-dir", "/apiserver.crt"));
  KSTAGE_ASSIGN(settings.identity.key, file("--cert-dir", "/apiserver.key"));
  KSTAGE_ASSIGN(settings.client_authorities, file("--client-ca-file"));
  KSTAGE_ASSIGN(settings.token_secret, NewPrivateKey());
  for (const char* name : {"--cert-dir", "--client-ca-file", "--service-account-signing-key-file"})
    take(name);
  settings.service_range = take("--service-cluster-ip-range");

  const auto disregard = [&](std::string_view name, std::string_view value) {
    settings.caveats.push_back(
        fmt::format("kstage stands in for kube-apiserver, and does not honour {}={}", name, value));
  };
  const std::string disabled = take("--disable-admission-plugins");
  for (const std::string_view plugin : absl::StrSplit(disabled, ',', absl::SkipEmpty())) {
    if (plugin == "ServiceAccount") {
      settings.gives_pods_accounts = false;
    } else {
      disregard("--disable-admission-plugins", plugin);
    }
  }
  for (const auto& [name, value] : given) {
    if (!IsHarmless(name, value)) disregard(name, value);
  }
  return settings;
}

}  // namespace kstage
