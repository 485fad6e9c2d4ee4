#include "value/yaml_events.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <new>
#include <optional>
#include <string>

#include "base/unicode.h"

namespace kstage::yaml {
namespace {

std::string_view View(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::string_view Remedy(std::string_view problem) {
  if (problem.starts_with("mapping values are not allowed")) {
    return "; check the indentation, or quote a value that contains \": \"";
  }
  if (problem.starts_with("did not find expected key") ||
      problem.starts_with("did not find expected '-'")) {
    return "; check the indentation";
  }
  if (problem.starts_with("found character that cannot start")) return "; quote the value";
  if (problem.starts_with("found unknown escape")) {
    return "; double the backslash, or use single quotes";
  }
  return "";
}

// What a web page or another format has left on the line of `offset` or on the one before, where
// libyaml takes it for the start of a long plain value.
std::optional<Error> Leftover(std::string_view text, size_t offset) {
  const size_t line = text.substr(0, offset).rfind('\n') + 1;
  const size_t start = line == 0 ? 0 : text.substr(0, line - 1).rfind('\n') + 1;
  const std::string_view lines = text.substr(start, text.find('\n', offset) - start);
  if (const size_t colon = lines.find(":\xC2\xA0"); colon != std::string_view::npos) {
    return Error{"invalid YAML: this is a no-break space; use a plain one", start + colon + 1};
  }
  for (const size_t begin : {start, line}) {
    const size_t first = std::min(text.find_first_not_of(' ', begin), text.size());
    if (text.substr(first).starts_with("```")) {
      return Error{"invalid YAML: this is a Markdown fence; remove the line", first};
    }
    if (text.substr(first).starts_with("//")) {
      return Error{"invalid YAML: JSON has no comments, and those of YAML begin with #", first};
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

Events::Events(std::string_view text)
    : text_(text.empty() ? "" : text),
      start_(text.size() - WithoutByteOrderMark(text).size()),
      cursor_offset_(start_) {
  if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
  yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
  yaml_parser_set_input_string(&parser_,
                               reinterpret_cast<const unsigned char*>(text_.data()) + start_,
                               text_.size() - start_);
}

Events::~Events() {
  yaml_event_delete(&event_);
  yaml_parser_delete(&parser_);
}

Result<> Events::Advance() {
  yaml_event_delete(&event_);
  if (yaml_parser_parse(&parser_, &event_) == 0) return std::unexpected(SyntaxError());
  return {};
}

std::string_view Events::anchor() const {
  switch (event_.type) {
    case YAML_ALIAS_EVENT:
      return View(event_.data.alias.anchor);
    case YAML_SCALAR_EVENT:
      return View(event_.data.scalar.anchor);
    case YAML_SEQUENCE_START_EVENT:
      return View(event_.data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
      return View(event_.data.mapping_start.anchor);
    default:
      return {};
  }
}

std::string_view Events::text() const {
  return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
}

std::string_view Events::tag() const { return View(event_.data.scalar.tag); }

bool Events::is_merge_key() const {
  if (type() != YAML_SCALAR_EVENT || text() != "<<") return false;
  return tag().empty() ? style() == YAML_PLAIN_SCALAR_STYLE : tag() == "tag:yaml.org,2002:merge";
}

size_t Events::OffsetOf(const yaml_mark_t& mark) {
  for (; cursor_characters_ > mark.index; --cursor_characters_) {
    cursor_offset_ = Truncated(text_, cursor_offset_ - 1).size();
  }
  for (; cursor_characters_ < mark.index && cursor_offset_ < text_.size(); ++cursor_characters_) {
    // This passes over the whole text, of which little needs decoding.
    if (absl::ascii_isascii(text_[cursor_offset_])) {
      ++cursor_offset_;
    } else {
      NextCharacter(text_, cursor_offset_);
    }
  }
  return cursor_offset_;
}

Error Events::SyntaxError() {
  const std::string_view problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
  if (parser_.error == YAML_READER_ERROR) {
    if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF") ||
        text_.substr(0, 2).contains('\0')) {
      return {"the text is UTF-16; save it as UTF-8", 0};
    }
    return {fmt::format("invalid YAML: {}{}", problem,
                        problem.contains("UTF-8") ? "; save the file as UTF-8" : ""),
            std::min(start_ + parser_.problem_offset, text_.size())};
  }
  const size_t offset = OffsetOf(parser_.problem_mark);
  if (text_.substr(offset).starts_with('\t')) {
    return {"invalid YAML: a tab is used for indentation; use spaces", offset};
  }
  if (std::optional<Error> leftover = Leftover(text_, offset)) return *std::move(leftover);
  const std::string_view context = parser_.context != nullptr ? parser_.context : "";
  // These two are noticed long after the place at fault.
  if (context.ends_with("quoted scalar") && problem.starts_with("found unexpected")) {
    return {"invalid YAML: this quote is never closed", OffsetOf(parser_.context_mark)};
  }
  if (context.ends_with("simple key")) {
    return {"invalid YAML: expected \": \" after this key", OffsetOf(parser_.context_mark)};
  }
  return {fmt::format("invalid YAML: {}{}{}{}", problem, context.empty() ? "" : " ", context,
                      Remedy(problem)),
          offset};
}

}  // namespace kstage::yaml
