#include "cluster/remote/kubeconfig.h"

#include <absl/strings/escaping.h>

#include <filesystem>
#include <utility>

#include "base/diagnostic.h"
#include "base/file.h"
#include "base/unicode.h"
#include "value/yaml.h"

namespace kstage {
namespace {

Value::Type TypeOfField(std::string_view field) {
  if (field == "insecure-skip-tls-verify" || field == "disable-compression" ||
      field == "provideClusterInfo") {
    return Value::Type::kBool;
  }
  if (field == "as-groups" || field == "extensions" || field == "args" || field == "env") {
    return Value::Type::kArray;
  }
  if (field == "exec" || field == "auth-provider" || field == "as-user-extra") {
    return Value::Type::kObject;
  }
  return Value::Type::kString;
}

// A value of the wrong type would read as absent, and an unquoted password of digits is one.
// Unknown fields are ignored, as kubectl ignores them, unless they hold a number.
Result<> CheckTypes(const Value& fields, const std::string& description) {
  for (const auto& [field, value] : fields.members()) {
    const Value::Type expected = TypeOfField(field);
    if (field == "exec") KSTAGE_TRY(CheckTypes(value, description));
    if (value.is_null() || value.type() == expected) continue;
    if (expected != Value::Type::kString) {
      return Fail("{}: \"{}\" cannot be of type {}", description, field, value.type_name());
    }
    if (value.is_number()) return Fail("{}: \"{}\" must be a string; quote it", description, field);
  }
  return {};
}

Result<> AddEntries(const std::string& file, const Value& document, const std::string& kind,
                    Kubeconfig::Entries& entries) {
  const Value& list = document[kind + "s"];
  if (!list.is_null() && !list.is_array()) return Fail("{}: \"{}s\" must be a list", file, kind);
  for (const Value& item : list.items()) {
    const std::string name(item["name"].str());
    KubeconfigEntry entry{file, fmt::format("{} {:?} of {}", kind, name, file), item[kind]};
    KSTAGE_TRY(CheckTypes(entry.fields, entry.description));
    entries.try_emplace(name, std::move(entry));
  }
  return {};
}

Result<Value> ReadDocument(const std::string& file) {
  KSTAGE_ASSIGN(std::string bytes, ReadFile(file));
  const Result<std::string> text = ToUtf8(std::move(bytes));
  if (!text) return Fail("{}: {}", file, text.error().message);
  Result<Value> document = ParseYaml(*text);
  if (!document) {
    // No excerpt: the line may hold a secret.
    const Location place = Location::AtOffset(file, *text, document.error().offset.value_or(0));
    return Fail("{}: {}", place.ToString(), document.error().message);
  }
  const Value& kind = (*document)["kind"];
  if ((!document->is_null() && !document->is_object()) || (!kind.is_null() && kind != "Config")) {
    return Fail("{} is not a kubeconfig", file);
  }
  return document;
}

}  // namespace

std::string KubeconfigEntry::Resolve(std::string_view path) const {
  if (path.empty()) return "";
  return std::filesystem::absolute(file).parent_path() / path;
}

std::string KubeconfigEntry::FileOf(const std::string& field) const {
  return Text(field + "-data").empty() ? Resolve(Text(field)) : "";
}

Result<std::string> KubeconfigEntry::ContentsOf(const std::string& field) const {
  if (const std::string path = FileOf(field); !path.empty()) {
    Result<std::string> contents = ReadFile(path);
    if (!contents) return Fail("{}: {}: {}", description, field, contents.error().message);
    if (contents->empty()) return Fail("{}: {}: {} is empty", description, field, path);
    return contents;
  }
  std::string decoded;
  if (!absl::Base64Unescape(Text(field + "-data"), &decoded)) {
    return Fail("{}: {}-data is not valid base64", description, field);
  }
  return decoded;
}

Result<Kubeconfig> Kubeconfig::Read(const std::vector<std::string>& files) {
  Kubeconfig merged;
  for (const std::string& file : files) {
    KSTAGE_ASSIGN(const Value document, ReadDocument(file));
    if (merged.current_context.empty()) merged.current_context = document["current-context"].str();
    KSTAGE_TRY(AddEntries(file, document, "cluster", merged.clusters));
    KSTAGE_TRY(AddEntries(file, document, "user", merged.users));
    KSTAGE_TRY(AddEntries(file, document, "context", merged.contexts));
  }
  return merged;
}

}  // namespace kstage
