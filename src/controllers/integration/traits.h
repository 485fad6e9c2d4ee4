#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "value/value.h"

// Traits in their normal form: `traits[id][key]`, typed as traits.yaml says, however they were
// written. A value that cannot be given its type stays as it is, for CheckTraits to find.
namespace kstage::camel {

// Lays `written`, as in a `spec.traits`, over traits in normal form.
Value WithTraits(Value traits, const Value& written);
// Likewise for the trait annotations among these.
Value WithTraitAnnotations(Value traits, const Value& annotations);

// Names the first key with a bad value.
Result<> CheckTraits(const Value& traits);
// Says which traits are applied, and which traits and keys are not.
std::string DescribeTraits(const Value& traits);

// "configmap:NAME" or "secret:NAME", and then perhaps "/KEY" and "@PATH".
struct MountRef {
  static std::optional<MountRef> Parse(std::string_view text);

  std::string type;
  std::string name;
  std::string key;
  std::string path;
};

}  // namespace kstage::camel
