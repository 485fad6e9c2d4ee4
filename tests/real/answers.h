#pragma once

#include <string>

#include "value/value.h"

// For comparing the answers of a real server with those of an embedded one.
namespace kstage::testing {

// Without what differs from server to server: uids, times, the wording of messages, and the names
// of token volumes. Times that a test sets are in the year 2001, and stay.
Value Scrub(const Value& value);

// A line for each place in which they differ.
std::string Differences(const Value& real, const Value& embedded, const std::string& path = "");

}  // namespace kstage::testing
