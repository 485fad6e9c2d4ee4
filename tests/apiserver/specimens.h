#pragma once

#include <string>
#include <vector>

#include "base/random.h"
#include "schema/catalog.h"

namespace kstage::testing {

// The objects of specimens.yaml. They have no names.
std::vector<Value> Specimens();
// Those of more_specimens.yaml, which has the other kinds.
std::vector<Value> MoreSpecimens();

// As in "/apis/apps/v1/namespaces/NS/deployments".
std::string CollectionOf(const KindRef& kind);

// The value with one small change somewhere inside, which keeps to its type but may well be
// invalid. `where` gets the path of the change, and the new value.
Value Mutated(const Value& value, const schema::Type& type, Random& random, std::string& where);

}  // namespace kstage::testing
