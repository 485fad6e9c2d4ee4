#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "value/value.h"

// A client's side of Kubernetes' protobuf encoding. Everything throws on failure.
namespace kstage::testing {

inline const std::string kProtobuf = "application/vnd.kubernetes.protobuf";

// Empty if the object is of no built-in kind, or does not fit its kind's types.
std::string ToProtobuf(const Value& object);
// An object or a list, made normal.
Value FromProtobuf(std::string_view bytes);
// Without the apiVersion and kind of claim templates, for which protobuf has no place.
Value AsProtobufHasIt(const Value& object);
// Takes the whole events of a watch from the start of `bytes`. Each has `type` and `object`.
std::vector<Value> TakeProtobufEvents(std::string& bytes);

}  // namespace kstage::testing
