#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Cutting text at a separator. An empty separator is found between characters, and a negative
// count means no limit.
namespace kstage::lang {

// At most `count` parts, of which the last holds the rest.
std::vector<std::string_view> Split(std::string_view text, std::string_view separator,
                                    int64_t count = -1);

// Replaces the first `count` occurrences. Nothing if the result is longer than `max_size`.
std::optional<std::string> Replace(std::string_view text, std::string_view from,
                                   std::string_view to, int64_t count, size_t max_size);

// Like string_view::find, but in linear time whatever the texts.
size_t Search(std::string_view text, std::string_view part, size_t from = 0);

}  // namespace kstage::lang
