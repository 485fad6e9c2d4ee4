#pragma once

#include <string>

#include "base/result.h"
#include "engine/engine.h"
#include "schema/catalog.h"

namespace kstage {

// An object as a user names it.
struct ObjectReference {
  // As kubectl takes it: Pod, pods, po or deployments.apps.
  std::string kind;
  std::string ns;
  std::string name;
};

// Reads the object, or says what comes nearest to it. Of several versions or groups that have such
// a kind, "v1" wins, and then one that the engine has a Stage for.
Result<Value> FindObject(Engine& engine, const ObjectReference& reference);

// The built-in kinds, and the object's own if its CRD can be read.
schema::Catalog CatalogFor(Engine& engine, const Value& object);

}  // namespace kstage
