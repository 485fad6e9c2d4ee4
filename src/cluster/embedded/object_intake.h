#pragma once

#include <string_view>

#include "base/random.h"
#include "base/result.h"
#include "cluster/embedded/store.h"
#include "value/value.h"

// The steps by which what a client sends becomes what is stored.
namespace kstage::embedded {

// `given` with its apiVersion, kind and namespace, without managedFields, and normal. `before` is
// the stored version, or null.
Result<Value> Decode(const Kind& kind, const Value& given, const Value& ns, const Value& before);

// Gives a decoded and defaulted object a name if it asks for one, and those of uid,
// creationTimestamp and generation that it lacks.
Value Initialize(Store& store, const Kind& kind, Value object, Random& random, Time now);

// Five characters for the end of a generated name.
std::string NameSuffix(Random& random);

// The one that the pod names, or else the default; null if there is none.
Value PriorityClassOf(Store& store, const Value& pod);

// The status that the server gives a new object; null if it has none.
Value InitialStatus(const Kind& kind, const Value& object, Time now);

// Takes from `proposed` what a write of `subresource` can change, and the rest from `before`.
Value ConfineWrite(const Kind& kind, std::string_view subresource, const Value& before,
                   const Value& proposed);

// `after` with the generation of `before`, or the next if what it asks for has changed.
Value WithNextGeneration(const Kind& kind, const Value& before, const Value& after);

}  // namespace kstage::embedded
