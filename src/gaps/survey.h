#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "cluster/embedded/embedded_cluster.h"
#include "engine/configuration.h"
#include "gaps/table.h"
#include "kube/pod.h"

namespace kstage {

// Something in a cluster that a real one would act on, and that is not simulated.
struct Gap {
  std::string what;
  // For the user: what, in how many objects, an example, and what to run instead.
  std::string line;
  // False for preferences, which only steer where pods go.
  bool decisive = true;
};

// What works on a cluster.
struct Coverage {
  // Takes note of its packs, and of the kinds that its Stages and controllers work on.
  void Add(const Configuration& configuration);

  // Whether kstage plays these. If not, the user has the real one, or wants none.
  bool scheduler = true;
  bool controller_manager = true;
  bool kubelet = true;
  // A served cluster warns of the gaps of its API server itself, and has the user's controllers.
  bool served = false;
  std::set<std::string> packs;
  std::set<KindRef> kinds;
};

// Finds the gaps in all that a cluster holds now, and in all that it is given while this lives.
class GapSurvey {
 public:
  // `on_news` may be empty. It is called inside a write, when Gaps may have more to say.
  GapSurvey(EmbeddedCluster& cluster, Coverage coverage, std::function<void()> on_news = nullptr);

  // In the order of `what`. Whether a claim is bound, or an object missing, is judged as of now.
  std::vector<Gap> Gaps() const;

 private:
  struct Sightings {
    void Add(const std::string& object);

    std::string remedy;
    bool decisive = true;
    int64_t count = 0;
    std::string example;
  };
  using Ledger = std::map<std::string, Sightings>;

  void OnChange(const Value& before, const Value& after);
  void Examine(const Value& before, const Value& object);
  void FollowPod(PodView before, PodView pod);
  void FollowNode(const Value& before, const Value& after);
  bool IsCovered(const Value& gap) const;
  void Note(Ledger& ledger, std::string_view gap, const std::string& object) const;
  void NoteUnlisted(ObjectView object, bool builtin, const std::string& field);
  void NoteStorage(Ledger& ledger) const;
  void Tell() const;

  EmbeddedCluster& cluster_;
  Coverage coverage_;
  std::function<void()> on_news_;
  Ledger ledger_;
  // A Stage for one of these may come later.
  std::map<KindRef, Sightings> custom_;
  // By the kind, namespace and name of an object, those that need it.
  std::map<std::tuple<std::string, std::string, std::string>, std::set<std::string>> needs_;
  int64_t lowest_priority_ = INT64_MAX;
  absl::flat_hash_set<Value> pressed_nodes_;
  // The cluster's observer cannot be removed, so it holds this weakly.
  std::shared_ptr<GapSurvey*> self_;
};

// Logs each as a warning, or the preferences as a note. Returns whether any is decisive.
bool LogGaps(const std::vector<Gap>& gaps, std::string_view prefix = "");

}  // namespace kstage
