#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"
#include "value/value.h"

// YAML as Kubernetes reads and writes it: the scalar rules of YAML 1.1, anchors and merge keys,
// keys turned into strings. Errors carry the offset at fault.
namespace kstage {

// The first document; null if there is none.
Result<Value> ParseYaml(std::string_view text);

struct YamlDocument {
  Value value;
  // Where the document lies in the text.
  size_t begin = 0;
  size_t end = 0;
};

// Every document that is not empty. JSON is YAML too, also several objects one after the other.
Result<std::vector<YamlDocument>> ParseYamlStream(std::string_view text);

// Block style with sorted keys, as kubectl prints it. Ends in a newline, and reads back equal.
std::string ToYaml(const Value& value);

// A place in a document, as the keys and list indexes that lead to it.
using FieldPath = std::vector<std::variant<std::string, size_t>>;

// "spec.steps[0].patch"
std::string ToString(const FieldPath& path);

struct YamlPlace {
  FieldPath path;
  // Points at the member's key rather than at its value.
  bool at_key = false;
  // For a string: points at this byte of its decoded text, whatever its quoting or folding.
  std::optional<size_t> scalar_offset;
};

// The offset of `place` in the text of one document, or of its deepest ancestor that exists.
// It parses again, so that reading need not keep positions.
size_t LocateInYaml(std::string_view document, const YamlPlace& place);

}  // namespace kstage
