#pragma once

#include <string_view>

#include "controllers/integration/api.h"

// What Camel Quarkus' extensions provide, from catalog.yaml. An extension goes by its artifact's
// name without "camel-quarkus-". A look-up that finds none gives the empty string.
namespace kstage::camel {

// "http" for "https".
std::string_view ExtensionOfScheme(std::string_view scheme);
// `library` may be empty, or choose among the makers of one format, such as "Gson" for "json".
std::string_view ExtensionOfFormat(std::string_view format, std::string_view library = "");
std::string_view ExtensionOfLanguage(std::string_view language);
// Of a component, a data format or a language, without the package.
std::string_view ExtensionOfClass(std::string_view name);

// Whether it is known which extensions this runtime has.
bool HasCatalog(const CamelRuntime& runtime);
// For a runtime without a catalog, whether any of those with one has it.
bool HasExtension(const CamelRuntime& runtime, std::string_view extension);

}  // namespace kstage::camel
