#pragma once

#include <string_view>

#include "base/result.h"
#include "value/json.h"
#include "value/value.h"

namespace kstage {

// Gives what ParseJson does. It is faster the more of the result `like` has in the same places, as
// those parts need not be looked up again.
Result<Value> ParseJsonLike(std::string_view text, const Value& like, JsonOptions options = {});

}  // namespace kstage
