#include "value/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "value/list_items.h"

namespace kstage {
namespace {

// Placing a report takes a pass over the file.
constexpr size_t kMostReports = 20;
// Finding a place parses its document again, so in a larger List each item is one of its own.
constexpr size_t kLargestListKeptWhole = 1 << 20;

// Mends what joining files and old editors leave behind: byte order marks at the start of a line,
// and lines that end in CR alone.
std::string WithPlainLines(std::string text) {
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  constexpr std::string_view kMark = "\n\xEF\xBB\xBF";
  size_t kept = std::min(text.find(kMark), text.size());
  for (size_t at = kept; at < text.size();) {
    const bool marked = std::string_view(text).substr(at).starts_with(kMark);
    text[kept++] = text[at];
    at += marked ? kMark.size() : 1;
  }
  text.resize(kept);
  return text;
}

// YAML would take the no-break spaces for a part of the key, and the key for one of the top level.
Result<> CheckIndentation(std::string_view text) {
  const size_t at = text.find("\n\xC2\xA0");
  if (at == std::string_view::npos) return {};
  return FailAt(at + 1, "a no-break space is used for indentation; use plain spaces");
}

// Kubernetes reads a file by way of JSON, in which Go writes 2.0 as 2.
Value WithWholeNumbersAsIntegers(const Value& value) {
  if (value.is_double()) {
    const double number = value.number();
    const bool whole = std::abs(number) < 0x1p63 && number == std::trunc(number);
    return whole ? Value(static_cast<int64_t>(number)) : value;
  }
  const std::span<const Value> children = value.is_array() ? value.items() : value.values();
  std::vector<Value> changed;
  for (size_t i = 0; i < children.size(); ++i) {
    if (!children[i].is_double() && children[i].empty()) continue;
    Value child = WithWholeNumbersAsIntegers(children[i]);
    if (child == children[i]) continue;
    if (changed.empty()) changed.assign_range(children);
    changed[i] = std::move(child);
  }
  if (changed.empty()) return value;
  return value.is_array() ? Value::Array(changed) : value.WithValues(changed);
}

// Finding a line parses the document again, so a flood of reports gets only the file.
Location PlaceReport(const Document& document, YamlPlace place, const Diagnostics& earlier) {
  constexpr size_t kMostPlaced = 200;
  if (earlier.size() < kMostPlaced || document.file_name().empty()) {
    return document.Locate(std::move(place));
  }
  return {.file = std::string(document.file_name())};
}

// A kind such as AccessList may have items too, but then it has a name.
bool HoldsObjects(const Value& value) {
  return value.has("items") && value["metadata"]["name"].is_null() &&
         (value["kind"].str().ends_with("List") || value["apiVersion"].str() == "v1");
}

}  // namespace

std::vector<Document> Document::Parse(std::string name, std::string text,
                                      Diagnostics& diagnostics) {
  const auto file = std::make_shared<const File>(std::move(name), WithPlainLines(std::move(text)));
  Result<std::vector<YamlDocument>> parsed =
      CheckIndentation(file->text).and_then([&] { return ParseYamlStream(file->text); });
  if (!parsed) {
    const Error& error = parsed.error();
    diagnostics.push_back(
        {.location = error.offset ? Location::AtOffset(file->name, file->text, *error.offset)
                                  : Location{.file = file->name},
         .message = error.message});
    return {};
  }
  std::vector<Document> documents;
  Diagnostics found;
  for (const YamlDocument& yaml : *parsed) {
    Document document(WithWholeNumbersAsIntegers(yaml.value));
    document.file_ = file;
    document.begin_ = yaml.begin;
    document.end_ = yaml.end;
    document.Unpack(documents, found);
  }
  diagnostics.append_range(found);
  return documents;
}

void Document::Unpack(std::vector<Document>& documents, Diagnostics& diagnostics) const {
  if (value_.is_null() || diagnostics.size() >= kMostReports) return;
  if (!value_.is_object() || kind().empty()) {
    diagnostics.push_back({.location = Locate(),
                           .message = "this is not a Kubernetes object",
                           .hint = "it needs `apiVersion` and `kind`"});
    return;
  }
  if (!HoldsObjects(value_)) return documents.push_back(*this);
  if (!kind().ends_with("List")) {
    return Cursor(*this, diagnostics)["kind"].Error("unknown kind", "did you mean \"List\"?");
  }
  const std::string_view text = std::string_view(file_->text).substr(begin_, end_ - begin_);
  std::vector<std::string_view> texts;
  if (root_.empty() && text.size() > kLargestListKeptWhole) texts = FindListItems(text);
  // The items of a typed list, as the API server sends it, do not repeat their kind.
  const std::string_view item_kind = kind().substr(0, kind().size() - 4);
  for (size_t i = 0; i < value_["items"].items().size(); ++i) {
    Document item = *this;
    item.value_ = value_["items"].at(i);
    if (item.value_.is_object() && item.kind().empty() && !item_kind.empty()) {
      item.value_ = item.value_.With("kind", item_kind).With("apiVersion", value_["apiVersion"]);
    }
    if (texts.size() == value_["items"].size()) {
      item.begin_ = texts[i].data() - file_->text.data();
      item.end_ = item.begin_ + texts[i].size();
      if (!text.starts_with('{')) item.root_ = {size_t{0}};
    } else {
      item.root_.insert(item.root_.end(), {"items", i});
    }
    item.Unpack(documents, diagnostics);
  }
}

std::string Document::Describe() const {
  return name().empty() ? std::string(kind()) : fmt::format("{} \"{}\"", kind(), name());
}

std::string_view Document::file_name() const { return file_ ? std::string_view(file_->name) : ""; }

Location Document::Locate(YamlPlace place) const {
  if (!file_) return {.file = ToString(place.path)};
  place.path.insert(place.path.begin(), root_.begin(), root_.end());
  const std::string_view text = std::string_view(file_->text).substr(begin_, end_ - begin_);
  return Location::AtOffset(file_->name, file_->text, begin_ + LocateInYaml(text, place));
}

Cursor Cursor::operator[](std::string_view key) const {
  Cursor child = *this;
  child.value_ = &(*value_)[key];
  child.path_.emplace_back(std::string(key));
  return child;
}

std::vector<Cursor> Cursor::items() const {
  std::vector<Cursor> items(value_->items().size(), *this);
  for (size_t i = 0; i < items.size(); ++i) {
    items[i].value_ = &value_->at(i);
    items[i].path_.emplace_back(i);
  }
  return items;
}

void Cursor::Error(std::string_view message, std::string hint) const {
  Report(Diagnostic::Severity::kError, {.path = path_}, message, std::move(hint));
}

void Cursor::ErrorAtKey(std::string_view message, std::string hint) const {
  Report(Diagnostic::Severity::kError, {.path = path_, .at_key = true}, message, std::move(hint));
}

void Cursor::Warn(std::string_view message, std::string hint, size_t offset) const {
  YamlPlace place{.path = path_, .at_key = !value_->is_string()};
  if (value_->is_string()) place.scalar_offset = offset;
  Report(Diagnostic::Severity::kWarning, std::move(place), message, std::move(hint));
}

void Cursor::WarnAtKey(std::string_view message, std::string hint) const {
  Report(Diagnostic::Severity::kWarning, {.path = path_, .at_key = true}, message, std::move(hint));
}

void Cursor::ErrorInside(std::string_view what, const kstage::Error& error, size_t shift) const {
  diagnostics_->push_back({
      .location = PlaceReport(*document_,
                              {.path = path_, .scalar_offset = error.offset.value_or(0) + shift},
                              *diagnostics_),
      .message = fmt::format("bad {} in {}: {}", what, document_->Describe(), error.message),
  });
}

void Cursor::Report(Diagnostic::Severity severity, YamlPlace place, std::string_view message,
                    std::string hint) const {
  diagnostics_->push_back({.severity = severity,
                           .location = PlaceReport(*document_, std::move(place), *diagnostics_),
                           .message = fmt::format("{} in {}", message, document_->Describe()),
                           .hint = std::move(hint)});
}

}  // namespace kstage
