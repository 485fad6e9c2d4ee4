#include "scenario/simulation.h"

#include <utility>

namespace kstage {

Simulation::Simulation(uint64_t seed, Time start)
    : random_(seed), executor_(start), cluster_(executor_, {.seed = seed}) {}

void Simulation::Start(Configuration configuration, stage::Observer* observer, Faults faults) {
  engine_.reset();
  client_ = cluster_.Connect(std::move(faults));
  configuration.runtime.seed = random_.Next();
  configuration.kubelet.identity = "kstage_" + random_.Uuid();
  engine_ = std::make_unique<Engine>(executor_, *client_, std::move(configuration), observer);
}

void Simulation::StartStandIns(kubelet::UsageConfig usage) {
  if (stand_ins_) return;
  stand_ins_client_ = cluster_.Connect();
  stand_ins_ =
      std::make_unique<StandIns>(executor_, *stand_ins_client_, random_.Fork("stand-ins").Next(),
                                 StandInRoles{.usage = std::move(usage)});
}

}  // namespace kstage
