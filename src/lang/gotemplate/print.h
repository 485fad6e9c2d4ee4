#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lang/gotemplate/context.h"
#include "lang/gotemplate/datum.h"

// Text as Go's fmt package writes it.
namespace kstage::gotemplate {

// As %v.
void AppendText(const Datum& datum, Context& context, std::string& out);
std::string ToText(const Datum& datum, Context& context);

// As %q, or with `ascii_only` as %+q.
std::string GoQuote(std::string_view text, char quote = '"', bool ascii_only = false);

std::string Printf(std::string_view format, std::span<const Datum> args, Context& context);

}  // namespace kstage::gotemplate
