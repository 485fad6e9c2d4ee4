#pragma once

#include <array>
#include <string>
#include <string_view>

#include "value/json.h"

namespace kstage {

// Parses objects from the server. One that we write comes twice, as the reply and on a watch, in
// either order and with the same bytes; it is parsed once.
class EchoParser {
 public:
  Result<Value> Parse(std::string_view text, JsonOptions options);

 private:
  struct Recent {
    std::string text;
    size_t hash = 0;
    bool without_managed_fields = false;
    Value object;
  };

  // A ring, a few times the usual window of writes.
  std::array<Recent, 128> recent_;
  size_t next_ = 0;
  // The last object of each kind, by the hash of its first member. The next is likely to be like
  // it.
  std::array<Value, 16> last_;
};

}  // namespace kstage
