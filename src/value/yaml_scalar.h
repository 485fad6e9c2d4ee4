#pragma once

#include <string_view>

#include "base/result.h"
#include "value/value.h"

// What the text of a YAML scalar means, by the rules of YAML 1.1 as Kubernetes applies them.
namespace kstage::yaml {

// A scalar without quotes or a tag. Infinities and NaN fail, because JSON cannot hold them.
Result<Value> ResolvePlain(std::string_view text);

// A tag that is not one of YAML's own gives a string.
Result<Value> ResolveTagged(std::string_view tag, std::string_view text);

// The string that a scalar becomes when it is used as a key.
Result<Value> KeyOf(Value scalar);

}  // namespace kstage::yaml
