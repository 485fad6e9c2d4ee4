#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cluster/client/session.h"
#include "real/real_cluster.h"
#include "runtime/lease.h"
#include "scenario/simulation.h"
#include "support/values.h"

namespace kstage::testing {

inline const KindRef kSecret{"v1", "Secret"};
inline const KindRef kEvent{"v1", "Event"};

// Manifests. `more` is YAML that is merged in.
Value Node(const std::string& name, std::string_view more = "{}");
Value Pod(const std::string& name, const std::string& node, std::string_view more = "{}");
Value ConfigMap(const std::string& name, std::string_view more = "{}");
// The text of a Stage for a kind of "v1". `spec` has the other fields of its spec.
std::string StageText(const std::string& name, const std::string& kind, std::string_view spec);

// Every error and warning of configuring from this text, rendered.
std::string Diagnose(const std::string& text);

struct EngineSetup {
  std::string text;  // Stages and rules.
  std::vector<std::string> paths;
  std::vector<std::string> packs;
  std::vector<std::string> controllers;
  std::string options = "{}";  // Of a KwokConfiguration.
};

// A cluster, an engine on it, and a user. What goes wrong for the user throws.
class World : private stage::Observer {
 public:
  struct Fired {
    std::string stage;
    std::string name;
    Duration time;  // Since the world began.
  };

  ~World() override;

  // An engine that is running crashes first.
  void Start(const EngineSetup& setup);
  void Start(const std::string& text) { Start(EngineSetup{.text = text}); }
  virtual Engine& engine() = 0;
  virtual Executor& executor() = 0;
  virtual Session& user() = 0;

  Value Apply(const Value& manifest) { return Must(user().Apply(manifest)); }
  void ApplyFile(const std::string& path);
  void InstallCrds(const std::vector<Value>& crds);
  // A name may be "namespace/name".
  Value Get(const KindRef& kind, std::string_view name);
  std::vector<Value> List(const KindRef& kind) { return Must(user().List(kind)); }
  void Patch(const KindRef& kind, std::string_view name, std::string_view yaml,
             const std::string& subresource = "");
  void Delete(const KindRef& kind, std::string_view name);

  // Asks again and again, for two minutes at most. The condition may call the user.
  bool Eventually(const std::function<bool()>& condition);
  bool ReachesPhase(const KindRef& kind, std::string_view name, std::string_view phase);

  const std::vector<Fired>& fired() const { return fired_; }
  int Firings(std::string_view stage) const;
  // The lines logged at the level of warning or above that contain `text`.
  int Logged(std::string_view text) const;
  const std::string& log() const { return log_; }
  // The value of a series, such as `kstage_stage_fired_total{stage="x"}`; 0 if there is none.
  double Metric(const std::string& series);

  static Configuration Configured(const EngineSetup& setup);

 protected:
  World();
  virtual void Launch(Configuration configuration, stage::Observer& observer) = 0;
  Time start_;

 private:
  void OnFiring(const stage::Firing& firing) override;

  std::vector<Fired> fired_;
  std::string log_;
};

// Requests, replies and watches each take up to a fifth of a second.
Faults Lagging();

class EmbeddedWorld final : public World {
 public:
  // The faults are those of each engine. The user has none.
  explicit EmbeddedWorld(Faults faults = Lagging(), uint64_t seed = 1);

  Engine& engine() override { return simulation_.engine(); }
  Executor& executor() override { return simulation_.executor(); }
  Session& user() override { return user_; }

  EmbeddedCluster& cluster() { return simulation_.cluster(); }
  EmbeddedClient& connection() { return simulation_.client(); }
  void RunFor(Duration duration) { executor().RunFor(duration); }
  // The engine's writes to a kind, as they reached the server.
  std::vector<Request> Writes(std::string_view kind) const;
  // May refuse a call of the engine.
  std::function<std::optional<ApiError>(const ApiCall&)> refuse;

 private:
  void Launch(Configuration configuration, stage::Observer& observer) override;

  Faults faults_;
  std::vector<Request> writes_;
  Simulation simulation_;
  std::unique_ptr<Cluster> user_connection_;
  Session user_;
};

class RealWorld final : public World {
 public:
  explicit RealWorld(ControlPlaneOptions options = {});

  Engine& engine() override { return *engine_; }
  Executor& executor() override { return real_.executor(); }
  Session& user() override { return user_; }
  RealCluster& real() { return real_; }
  // Many at a time, in the namespace "default".
  void CreateAll(const KindRef& kind, const std::vector<Value>& objects);

 private:
  void Launch(Configuration configuration, stage::Observer& observer) override;

  RealCluster real_;
  Session user_;
  std::unique_ptr<Engine> engine_;
};

// A test that runs on the embedded cluster, with lag, and on a real one of its own.
class OnBothClusters : public ::testing::TestWithParam<std::string> {
 protected:
  // Starts it on first use.
  World& world();

 private:
  std::unique_ptr<World> world_;
};

#define KSTAGE_ON_BOTH_CLUSTERS(suite)                                       \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values("embedded", "real"), \
                           [](const auto& run) { return run.param; })

}  // namespace kstage::testing
