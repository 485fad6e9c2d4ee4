#include "local_cluster/cluster_ports.h"

#include <absl/strings/numbers.h>

#include <array>
#include <set>

#include "base/random.h"
#include "local_cluster/cluster_folder.h"
#include "local_cluster/component_flags.h"
#include "net/url.h"

namespace kstage {
namespace {

// Below the range that the kernel gives to outgoing connections, so that none takes the port while
// the cluster is stopped.
Result<ReservedPort> FreePort(const std::set<int>& taken) {
  constexpr int kFirst = 20000;
  constexpr int kCount = 32768 - kFirst;
  const auto start = static_cast<int>(Random::SeedFromSystem() % kCount);
  for (int i = 0; i < kCount; ++i) {
    const int number = kFirst + (start + i) % kCount;
    if (taken.contains(number)) continue;
    if (Result<ReservedPort> port = ReservedPort::Reserve(number)) return port;
  }
  return Fail("no loopback port is free");
}

bool IsEveryAddress(std::string_view host) {
  return host.empty() || host == "0.0.0.0" || host == "::";
}

// Where a server that listens on `address` is dialled.
HostPort Dialled(HostPort address) {
  if (IsEveryAddress(address.host) || address.host == "localhost") address.host = "127.0.0.1";
  return address;
}

// The first one of a patch that moves etcd.
Result<std::optional<Url>> PatchedEtcdUrl(const ClusterOptions& options, std::string_view flag) {
  const std::optional<std::string> urls = PatchedValue(options, kEtcd, flag);
  if (!urls) return std::nullopt;
  Result<Url> url = Url::Parse(urls->substr(0, urls->find(',')));
  if (!url) return Fail("etcd's {}: {}", flag, url.error().message);
  url->address = Dialled(url->address);
  return *url;
}

// 0 if there is none.
Result<uint16_t> PatchedPort(const ClusterOptions& options, std::string_view component) {
  const std::string_view flag = component == kKubelet ? "--server-address" : "--secure-port";
  const std::optional<std::string> given = PatchedValue(options, component, flag);
  if (!given) return 0;
  uint32_t port = 0;
  if (!absl::SimpleAtoi(given->substr(given->rfind(':') + 1), &port) || port > UINT16_MAX)
    return Fail("{}={} of {} names no port", flag, *given, component);
  return port;
}

// Kubeconfigs, certificates and registrations name these two by a loopback address.
Result<> CheckReachable(const ClusterOptions& options) {
  const std::string kubelet = PatchedValue(options, kKubelet, "--server-address").value_or("");
  const std::string server = PatchedValue(options, kApiServer, "--bind-address").value_or("");
  for (const auto& [component, host] :
       {std::pair(kApiServer, server),
        std::pair(kKubelet, kubelet.substr(0, kubelet.rfind(':')))}) {
    if (host != "[::]" && Dialled({host}).host != "127.0.0.1")
      return Fail("{} must be reachable at 127.0.0.1, so it cannot listen only on {}", component,
                  host);
  }
  return {};
}

// In the order of ClusterPorts::all. 0 means any.
Result<std::vector<uint16_t>> WantedPorts(const ClusterOptions& options) {
  std::vector<uint16_t> ports;
  for (const char* flag : {"--listen-client-urls", "--listen-peer-urls"}) {
    KSTAGE_ASSIGN(const std::optional<Url> url, PatchedEtcdUrl(options, flag));
    ports.push_back(url ? url->address.port : 0);
  }
  for (const std::string_view component : {kApiServer, kScheduler, kControllerManager, kKubelet}) {
    KSTAGE_ASSIGN(ports.emplace_back(), PatchedPort(options, component));
  }
  constexpr std::array kKeys{"etcdPort",
                             "etcdPeerPort",
                             "kubeApiserverPort",
                             "kubeSchedulerPort",
                             "kubeControllerManagerPort",
                             "kwokControllerPort"};
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports[i] == 0) ports[i] = static_cast<uint16_t>(options[kKeys.at(i)].integer());
  }
  return ports;
}

}  // namespace

std::vector<ReservedPort*> ClusterPorts::all() {
  return {&plane.etcd_client, &plane.etcd_peer,    &plane.api_server,
          &plane.scheduler,   &controller_manager, &kubelet};
}

Result<ClusterPorts> ClusterPorts::Reserve(const ClusterOptions& options) {
  KSTAGE_TRY(CheckReachable(options));
  KSTAGE_ASSIGN(const std::vector<uint16_t> wanted, WantedPorts(options));
  std::set<int> taken(wanted.begin(), wanted.end());
  KSTAGE_ASSIGN(const std::vector<ClusterFolder> clusters, ClusterFolder::All());
  for (const ClusterFolder& other : clusters)
    taken.insert_range(other.Read().value_or(ClusterRecord()).ports);
  ClusterPorts ports;
  for (size_t i = 0; i < wanted.size(); ++i) {
    KSTAGE_ASSIGN(*ports.all()[i],
                  wanted[i] != 0 ? ReservedPort::Reclaim(wanted[i]) : FreePort(taken));
  }
  KSTAGE_ASSIGN(const std::optional<Url> etcd, PatchedEtcdUrl(options, "--listen-client-urls"));
  ports.etcd = etcd ? etcd->ToString() : ports.plane.etcd_client.https_url();
  return ports;
}

std::string ServerOf(const ClusterOptions& options, std::string_view component,
                     const ReservedPort& port) {
  if (PatchedValue(options, component, "--secure-port") == "0") return "";
  const std::string host = PatchedValue(options, component, "--bind-address").value_or("");
  return "https://" + Dialled({host, port.number()}).ToString();
}

}  // namespace kstage
