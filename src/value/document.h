#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "base/result.h"
#include "value/value.h"
#include "value/yaml.h"

namespace kstage {

// An object that a user wrote, which knows where each of its fields stands.
class Document {
 public:
  // One that has no text, as from a cluster. Its places are field paths.
  explicit Document(Value value) : value_(std::move(value)) {}

  // The objects of a YAML or JSON text, with the items of each `List` in place of it.
  // What cannot be read is left out and reported.
  static std::vector<Document> Parse(std::string name, std::string text, Diagnostics& diagnostics);

  const Value& value() const { return value_; }
  std::string_view kind() const { return value_["kind"].str(); }
  std::string_view name() const { return value_["metadata"]["name"].str(); }
  // `Stage "oom"`
  std::string Describe() const;
  // Empty if it has no text.
  std::string_view file_name() const;

  Location Locate(YamlPlace place = {}) const;

 private:
  struct File {
    std::string name;
    std::string text;
  };

  void Unpack(std::vector<Document>& documents, Diagnostics& diagnostics) const;

  Value value_;
  std::shared_ptr<const File> file_;
  size_t begin_ = 0;
  size_t end_ = 0;
  FieldPath root_;  // Of an item in its List.
};

// A place in a document, for reading it and for reporting what is wrong there.
class Cursor {
 public:
  // Both must outlive the cursor, and those made from it.
  Cursor(const Document& document, Diagnostics& diagnostics)
      : document_(&document), diagnostics_(&diagnostics), value_(&document.value()) {}

  const Value& value() const { return *value_; }
  const FieldPath& path() const { return path_; }
  // Null counts as absent.
  bool present() const { return !value_->is_null(); }
  std::string text() const { return std::string(value_->str()); }

  Cursor operator[](std::string_view key) const;
  std::vector<Cursor> items() const;

  // Each adds the document's name to the message.
  void Error(std::string_view message, std::string hint = "") const;
  void ErrorAtKey(std::string_view message, std::string hint = "") const;
  void Warn(std::string_view message, std::string hint = "", size_t offset = 0) const;
  void WarnAtKey(std::string_view message, std::string hint = "") const;
  // For an error inside this string, such as in an expression. `what` names the language.
  void ErrorInside(std::string_view what, const kstage::Error& error, size_t shift = 0) const;

 private:
  void Report(Diagnostic::Severity severity, YamlPlace place, std::string_view message,
              std::string hint) const;

  const Document* document_;
  Diagnostics* diagnostics_;
  const Value* value_;
  FieldPath path_;
};

}  // namespace kstage
