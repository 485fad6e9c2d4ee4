#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "value/value.h"

namespace kstage {

struct JsonOptions {
  // Skips the member "managedFields" of every object that is the value of a key "metadata".
  bool drop_managed_fields = false;
};

Result<Value> ParseJson(std::string_view text, JsonOptions options = {});

// Compact, with numbers as Go writes them. Bytes that are not UTF-8 become U+FFFD.
std::string ToJson(const Value& value);
void AppendJson(const Value& value, std::string& out);
void AppendJsonString(std::string_view text, std::string& out);

// One member or item to a line, without a final newline.
std::string ToPrettyJson(const Value& value, int indent = 2);

}  // namespace kstage
