#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/collection.h"
#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage {

// A collection that is computed from others: a function gives a value for each object of a source.
// A key is computed again, through the queue, when its object changes or when anything that the
// function read does. A result that is the same as before wakes nobody.
//
// It is up to date whenever a reconciler of normal priority runs. It may read a derived collection
// that was made before it.
class Derived {
 public:
  struct Entry {
    // Null for none.
    Value value;
    // When to compute it again, if nothing changes before.
    std::optional<Time> expiry;
  };
  // `object` is null once it has left the source. Read all else with the visit's reader.
  using Function = std::function<Entry(const Value& object, const Visit& visit)>;

  // With a projection, the function is said to read only that of the object.
  Derived(Runtime& runtime, std::string name, const std::shared_ptr<Collection>& source,
          Function function, std::function<Value(const Value& object)> projection = nullptr);

  // Keyed as the source is.
  const std::shared_ptr<Collection>& collection() const { return results_; }
  Collection* operator->() const { return results_.get(); }

 private:
  std::shared_ptr<Collection> results_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage
