#include <algorithm>
#include <vector>

#include "local_cluster/control_plane.h"
#include "real/user_home.h"
#include "rows.h"
#include "support/values.h"

namespace kstage::bench {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) { return (Clock::now() - start) / 1.0s; }

// Until the controller manager and the scheduler work too.
double StartBarePlane() {
  const testing::ScratchFolder folder;
  const Clock::time_point start = Clock::now();
  const auto plane = testing::Must(ControlPlane::Start(
      {.folder = folder.path(), .controller_manager = true, .scheduler = true}));
  return SecondsSince(start);
}

// The clock stops when the command returns; that it was usable by then is checked afterwards.
double CreateCluster(const Run& run, int nodes) {
  const testing::UserHome home(run.kstage);
  const Clock::time_point start = Clock::now();
  home.Kstage({"create", "cluster", fmt::format("--nodes={}", nodes)});
  const double seconds = SecondsSince(start);
  const auto takes_pods = [](const Value& node) {
    return node["status"]["phase"] == "Running" && node["spec"]["taints"].empty();
  };
  const Value list = testing::Json(home.Kubectl({"get", "nodes", "-o=json"}));
  if (std::ranges::count_if(list["items"].items(), takes_pods) != nodes)
    throw std::runtime_error("create cluster returned before its nodes took pods");
  home.Kubectl({"top", "nodes"});
  return seconds;
}

}  // namespace

void MeasureCreateCluster(Run& run) {
  const int nodes = 100 / run.shrink;
  fmt::println("create-cluster: until {} nodes take pods and have metrics; medians of {}", nodes,
               run.repeats);
  std::vector<double> bare, ours, ratios;
  for (int i = 0; i < run.repeats; ++i) {
    bare.push_back(StartBarePlane());
    ours.push_back(CreateCluster(run, nodes));
    ratios.push_back(ours.back() / bare.back());
  }
  fmt::println("  create cluster {:.2f} s; the bare control plane {:.2f} s", Median(ours),
               Median(bare));
  Report("time against the bare control plane's", Median(ratios), 1.5);
}

}  // namespace kstage::bench
