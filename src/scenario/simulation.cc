#include "scenario/simulation.h"

#include <absl/container/flat_hash_set.h>

#include <utility>

#include "scenario/manifest_check.h"

namespace kstage {

Simulation::Simulation(uint64_t seed, Time start)
    : random_(seed), executor_(start), cluster_(executor_, {.seed = seed}) {}

void Simulation::Load(std::span<const Document> manifests, Diagnostics& diagnostics) {
  // A large dump tends to repeat one mistake, and placing each takes a pass over its file.
  constexpr size_t kMostReports = 20;
  const size_t limit = diagnostics.size() + kMostReports;
  absl::flat_hash_set<Value> loaded;
  for (const bool crds : {true, false}) {
    for (const Document& manifest : manifests) {
      if ((manifest.kind() == "CustomResourceDefinition") != crds) continue;
      const Cursor root(manifest, diagnostics);
      if (diagnostics.size() < limit) WarnOfMisspellings(root, cluster_.catalog());
      const Result<Value> stored = cluster_.Load(manifest.value());
      if (!stored) {
        root.Error(stored.error().message + ",");
        if (diagnostics.size() >= limit) return;
        continue;
      }
      const ObjectKey key = ObjectKey::Of(*stored);
      const Value identity =
          Value::Array({(*stored)["apiVersion"], (*stored)["kind"], key.ns, key.name});
      if (!loaded.insert(identity).second && diagnostics.size() < limit) {
        root["metadata"]["name"].Warn("an earlier manifest of this name is replaced");
      }
    }
  }
}

void Simulation::Start(Configuration configuration, stage::Observer* observer, Faults faults) {
  engine_.reset();
  client_ = cluster_.Connect(std::move(faults));
  configuration.runtime.seed = random_.Next();
  configuration.kubelet.identity = "kstage_" + random_.Uuid();
  engine_ = std::make_unique<Engine>(executor_, *client_, std::move(configuration), observer);
}

}  // namespace kstage
