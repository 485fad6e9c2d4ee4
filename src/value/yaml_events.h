#pragma once

#include <yaml.h>

#include <cstddef>
#include <string_view>

#include "base/result.h"

namespace kstage::yaml {

// How deeply lists and objects may nest. It bounds the recursion of everything that walks a value.
inline constexpr int kMaxDepth = 500;

std::string_view WithoutByteOrderMark(std::string_view text);

// libyaml's events for a text, one at a time, with positions in bytes. The text must outlive it,
// and views of an event last until the next Advance.
class Events {
 public:
  explicit Events(std::string_view text);
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events();

  Result<> Advance();

  yaml_event_type_t type() const { return event_.type; }
  size_t begin() { return OffsetOf(event_.start_mark); }
  size_t end() { return OffsetOf(event_.end_mark); }
  size_t column() const { return event_.start_mark.column; }

  // Where the event begins, in a form that is free to keep and takes time to turn into an offset.
  yaml_mark_t mark() const { return event_.start_mark; }
  size_t OffsetOf(const yaml_mark_t& mark);

  // The anchor that a node defines or an alias refers to; empty if there is none.
  std::string_view anchor() const;

  // For scalars.
  std::string_view text() const;
  std::string_view tag() const;
  yaml_scalar_style_t style() const { return event_.data.scalar.style; }
  bool is_merge_key() const;

 private:
  Error SyntaxError();

  std::string_view text_;
  size_t start_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  // libyaml counts characters. This is the last position that was turned into bytes.
  size_t cursor_characters_ = 0;
  size_t cursor_offset_;
};

}  // namespace kstage::yaml
