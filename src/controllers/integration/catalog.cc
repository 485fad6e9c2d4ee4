#include "controllers/integration/catalog.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>
#include <string>

#include "value/yaml.h"

namespace kstage::embedded_files {
std::string_view IntegrationCatalog();
}

namespace kstage::camel {
namespace {

class ExtensionTable {
 public:
  static const ExtensionTable& Get() {
    static const auto* const kTable = new ExtensionTable;
    return *kTable;
  }

  const Value& runtimes() const { return file_["runtimes"]; }
  const Value& extensions() const { return file_["extensions"]; }
  // The runtimes that have it; null if all do.
  const Value& only(std::string_view extension) const { return extensions()[extension]["only"]; }

  // `list` is "schemes", "formats", "languages" or "classes".
  std::string_view Providing(std::string_view list, std::string_view name) const {
    const auto found = providers_.find(Key(list, name));
    return found == providers_.end() ? "" : found->second;
  }

 private:
  ExtensionTable() : file_(ParseYaml(embedded_files::IntegrationCatalog()).value()) {
    for (const auto& [extension, lists] : extensions().members()) {
      for (const auto& [list, names] : lists.members()) {
        for (const Value& name : names.items())
          providers_.emplace(Key(list, name.str()), extension);
      }
    }
  }

  // Routes spell a format "zipFile", "zip-file" or "zipfile".
  static std::string Key(std::string_view list, std::string_view name) {
    if (list != "formats") return fmt::format("{} {}", list, name);
    return "formats " + absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"-", ""}}));
  }

  Value file_;
  std::map<std::string, std::string_view> providers_;
};

}  // namespace

std::string_view ExtensionOfScheme(std::string_view scheme) {
  const ExtensionTable& table = ExtensionTable::Get();
  const std::string_view known = table.Providing("schemes", scheme);
  if (!known.empty() || table.only(scheme).is_null()) return known;
  // The table has only the name of an extension that is newer than its schemes.
  return std::ranges::find(table.extensions().keys(), scheme, &Value::str)->str();
}

std::string_view ExtensionOfFormat(std::string_view format, std::string_view library) {
  const ExtensionTable& table = ExtensionTable::Get();
  if (format == "json") return table.Providing("formats", library.empty() ? "jackson" : library);
  const bool jackson = absl::AsciiStrToLower(library).contains("jackson");
  return table.Providing("formats", fmt::format("{}{}", format, jackson ? "Jackson" : ""));
}

std::string_view ExtensionOfLanguage(std::string_view language) {
  return ExtensionTable::Get().Providing("languages", language);
}

std::string_view ExtensionOfClass(std::string_view name) {
  return ExtensionTable::Get().Providing("classes", name);
}

bool HasCatalog(const CamelRuntime& runtime) {
  return runtime.plain() &&
         std::ranges::contains(ExtensionTable::Get().runtimes().items(), runtime.version);
}

bool HasExtension(const CamelRuntime& runtime, std::string_view extension) {
  const ExtensionTable& table = ExtensionTable::Get();
  const Value& only = table.only(extension);
  return table.extensions().has(extension) &&
         (only.is_null() || !HasCatalog(runtime) ||
          std::ranges::contains(only.items(), runtime.version));
}

}  // namespace kstage::camel
