#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "kube/pod.h"
#include "results/entry.h"

namespace kstage::results {

struct Period {
  Millis from = 0;
  Millis to = kNever;  // While it lasts.

  Millis LengthUntil(Millis now) const { return std::min(to, now) - from; }
};

// The model of a run: what its pods, nodes and workloads did, and when. Every figure of a report is
// worked out from this. It may be read at any moment.
class Run {
 public:
  // Amounts are objects, from the name of a resource to thousandths of its unit.
  struct Pod {
    Millis created = kNever;  // If it is from before the run.
    Millis bound = kNever;
    Millis ready = kNever;
    int32_t restarts = 0;
    bool evicted = false;
    Value labels;
    Value node;
    Value latest;  // Null once it is gone.
  };
  // While a bound pod that had not ended requested these amounts.
  struct Claim {
    size_t pod = 0;
    Period period;
    Value amounts;
  };
  struct Node {
    Value name;
    Value labels;
    Value price;  // The last that it was annotated with.
  };
  // While a node stayed the same in these. It is busy if it runs a pod that is not tied to it, as
  // those of a DaemonSet are.
  struct Stint {
    size_t node = 0;
    Period period;
    Value allocatable;
    Value price;
    bool busy = false;
  };

  void Add(const Entry& entry);

  Time start() const { return start_; }
  Millis now() const { return now_; }
  const std::deque<Pod>& pods() const { return pods_; }
  const std::deque<Claim>& claims() const { return claims_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Stint>& stints() const { return stints_; }
  // The workloads that exist, and the Jobs that have failed during the run and are gone; by kind,
  // namespace and name.
  std::vector<Value> Workloads() const;
  // How often each reason was warned of.
  const std::map<std::string, int64_t>& warnings() const { return warnings_; }

  const std::vector<Period>& blind() const { return blind_; }
  const std::vector<std::string>& unread() const { return unread_; }
  bool cut() const { return cut_; }

 private:
  static constexpr size_t kNone = SIZE_MAX;
  struct OpenPod {
    size_t pod = 0;
    size_t claim = kNone;
    bool works = false;  // Whether it makes its node busy.
  };
  // By the name of a node, which need not exist.
  struct Site {
    size_t stint = kNone;
    int64_t workers = 0;
  };
  struct Workload {
    Value latest;
    bool failed_before = false;
  };

  void AddPod(const Entry& entry);
  void UpdateClaim(OpenPod& open, PodView before, PodView after);
  const Value& RequestsOf(PodView pod);
  void AddNode(const Entry& entry);
  void Continue(Site& site, Stint next);
  void AddWorkload(const Entry& entry);
  void AddWarning(const Entry& entry);

  Time start_;
  Millis now_ = 0;
  bool loaded_ = false;
  std::deque<Pod> pods_;
  std::deque<Claim> claims_;
  std::vector<Node> nodes_;
  std::vector<Stint> stints_;
  absl::flat_hash_map<Value, OpenPod> open_pods_;
  absl::flat_hash_map<Value, Site> sites_;
  absl::flat_hash_map<Value, Workload> workloads_;
  absl::flat_hash_map<Value, Value> known_requests_;
  std::vector<Value> departed_jobs_;
  std::map<std::string, int64_t> warnings_;
  std::vector<Period> blind_;
  std::vector<std::string> unread_;
  bool cut_ = false;
};

}  // namespace kstage::results
