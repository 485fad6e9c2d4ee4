#include "value/document.h"

#include <fmt/format.h>

#include <utility>

namespace kstage {

std::vector<Document> Document::Parse(std::string name, std::string text,
                                      Diagnostics& diagnostics) {
  const auto file = std::make_shared<const File>(std::move(name), std::move(text));
  Result<std::vector<YamlDocument>> parsed = ParseYamlStream(file->text);
  if (!parsed) {
    const Error& error = parsed.error();
    diagnostics.push_back(
        {.location = error.offset ? Location::AtOffset(file->name, file->text, *error.offset)
                                  : Location{.file = file->name},
         .message = error.message});
    return {};
  }
  std::vector<Document> documents;
  for (YamlDocument& yaml : *parsed) {
    Document document(std::move(yaml.value));
    document.file_ = file;
    document.begin_ = yaml.begin;
    document.end_ = yaml.end;
    document.Unpack(documents, diagnostics);
  }
  return documents;
}

void Document::Unpack(std::vector<Document>& documents, Diagnostics& diagnostics) const {
  if (value_.is_null()) return;
  if (!value_.is_object() || kind().empty()) {
    diagnostics.push_back({.location = Locate(),
                           .message = "this is not a Kubernetes object",
                           .hint = "it needs `apiVersion` and `kind`"});
    return;
  }
  if (!kind().ends_with("List") || !value_.has("items")) return documents.push_back(*this);
  // The items of a typed list, as the API server sends it, do not repeat their kind.
  const std::string_view item_kind = kind().substr(0, kind().size() - 4);
  for (size_t i = 0; i < value_["items"].items().size(); ++i) {
    Document item = *this;
    item.value_ = value_["items"].at(i);
    if (item.value_.is_object() && item.kind().empty() && !item_kind.empty()) {
      item.value_ = item.value_.With("kind", item_kind).With("apiVersion", value_["apiVersion"]);
    }
    item.root_.insert(item.root_.end(), {"items", i});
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
      .location =
          document_->Locate({.path = path_, .scalar_offset = error.offset.value_or(0) + shift}),
      .message = fmt::format("bad {} in {}: {}", what, document_->Describe(), error.message),
  });
}

void Cursor::Report(Diagnostic::Severity severity, YamlPlace place, std::string_view message,
                    std::string hint) const {
  diagnostics_->push_back({.severity = severity,
                           .location = document_->Locate(std::move(place)),
                           .message = fmt::format("{} in {}", message, document_->Describe()),
                           .hint = std::move(hint)});
}

}  // namespace kstage
