#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "value/value.h"

namespace kstage {

// Reads YAML texts that differ only inside double quotes, as the outputs of one template mostly do.
// What they have in common, their skeleton, is parsed once.
class YamlSkeletons {
 public:
  // The same as ParseYaml gives, for any text.
  Result<Value> Parse(std::string_view text);

 private:
  // A value of a skeleton, and the places in it at which a text has strings of its own.
  struct Part {
    static Part Of(const Value& value, std::vector<int>& uses);
    Value FilledWith(std::span<const std::string_view> strings) const;

    Value value;
    size_t position = 0;  // In the list or the object around it.
    std::optional<size_t> hole;
    std::vector<Part> varying;
  };

  static std::optional<Part> Compile(std::string_view skeleton, size_t holes);

  // Nothing for a skeleton that does not stand for its texts.
  absl::flat_hash_map<std::string, std::optional<Part>> known_;
  std::string skeleton_;
  std::vector<std::string_view> strings_;
};

}  // namespace kstage
