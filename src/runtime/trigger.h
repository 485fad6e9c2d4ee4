#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "runtime/collection.h"
#include "runtime/controller.h"

namespace kstage {

// Gives a controller the keys of a collection: those that are there, and each that is added, is
// removed or changes. With a projection, only a change of that counts.
class Trigger {
 public:
  Trigger(Controller& controller, std::shared_ptr<Collection> collection,
          std::function<Value(const Value& object)> projection = nullptr);

 private:
  Collection::Listener collection_;
};

// The collections that a reconciler must have whole before it concludes anything from an absence.
class Prerequisites {
 public:
  // `job` names what waits, in the message for a kind that is not served or is forbidden.
  Prerequisites(std::string job, const std::vector<std::shared_ptr<Collection>>& collections);

  // If they are not met, the reader is woken when they are.
  bool Met(Reader& reader);

 private:
  bool AllSynced() const;
  void OnState(const Collection& collection);

  std::string job_;
  WaitList waiting_;
  std::list<Collection::Listener> collections_;
};

}  // namespace kstage
