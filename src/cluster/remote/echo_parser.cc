#include "cluster/remote/echo_parser.h"

#include <utility>

#include "value/json_like.h"

namespace kstage {

Result<Value> EchoParser::Parse(std::string_view text, JsonOptions options) {
  constexpr size_t kLargestKept = 16 << 10;
  // The name, the UID and the version come early.
  constexpr size_t kHashedBytes = 512;
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.empty() || text.size() > kLargestKept) return ParseJson(text, options);
  const size_t hash = std::hash<std::string_view>()(text.substr(0, kHashedBytes));
  for (Recent& recent : recent_) {
    if (recent.hash != hash || recent.text != text ||
        recent.without_managed_fields != options.drop_managed_fields) {
      continue;
    }
    return std::exchange(recent, {}).object;
  }
  Value& last = last_[std::hash<std::string_view>()(text.substr(0, text.find(','))) % last_.size()];
  KSTAGE_ASSIGN(Value object, ParseJsonLike(text, last, options));
  last = object;
  recent_[next_++ % recent_.size()] = {std::string(text), hash, options.drop_managed_fields,
                                       object};
  return object;
}

}  // namespace kstage
