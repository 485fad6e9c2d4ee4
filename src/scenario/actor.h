#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/client/session.h"
#include "scenario/history.h"
#include "scenario/ledger.h"
#include "scenario/scenario.h"

namespace kstage {

// Asks the server. It is an error if there is none.
Result<std::vector<Value>> Select(Session& session, const ObjectQuery& objects);

// Makes the changes that the steps of a Scenario ask for.
class Actor {
 public:
  // The history must follow the kinds of the steps. A real cluster wants a ServiceAccount for pods.
  Actor(Executor& executor, Cluster& cluster, History& history, bool needs_accounts)
      : executor_(executor),
        client_(executor, cluster),
        history_(history),
        needs_accounts_(needs_accounts) {}

  // Takes an apply, a patch or a delete, and gives the versions that it wrote. It returns once the
  // history has them, so that no later step sees the state from before.
  Result<std::vector<Value>> Perform(const Scenario::Step& step);

  // After someone else has changed the cluster: waits until the history has all that is there now.
  // `onlooker` must see what the history does.
  Result<> CatchUp(const std::set<KindRef>& kinds, Session& onlooker, const Ledger& ledger);

 private:
  Result<Value> Apply(Value manifest);
  Result<> PrepareNamespace(const std::string& name);
  Result<Value> WithOwnerUids(const Value& manifest);
  Result<Value> Patch(const Scenario::Step& step, const Value& object);
  Result<Value> Delete(const Value& object);
  Result<> AwaitHistory(const Value& object, bool deleted);

  Executor& executor_;
  Session client_;
  History& history_;
  bool needs_accounts_;
  std::set<std::string> prepared_;
};

}  // namespace kstage
