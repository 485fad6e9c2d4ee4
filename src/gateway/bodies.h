#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "apiserver/media.h"
#include "value/value.h"

// Looks into what passes through the gateway. It is never written again from what is read here.
namespace kstage::gateway {

// Nothing if it is compressed, or in a format that kstage does not read.
std::optional<apiserver::Encoding> EncodingOf(const HttpHeaders& headers);

// Null if it cannot be read.
Value ReadBody(std::string_view bytes, std::optional<apiserver::Encoding> encoding);

// How many of a watch's bytes make up its next event; 0 if that is not complete yet.
size_t SizeOfEvent(std::string_view bytes, apiserver::Encoding encoding);
// The object that an event adds, changes or removes; null for any other event.
Value ObjectOfEvent(std::string_view event, apiserver::Encoding encoding);

}  // namespace kstage::gateway
