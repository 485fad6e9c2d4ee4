#pragma once

#include <string>
#include <vector>

#include "controllers/integration/sources.h"

namespace kstage::camel {

struct Endpoint {
  std::string_view parameter(std::string_view name) const { return parameters[name].str(); }

  std::string scheme;  // Empty if the URI does not tell, as with a placeholder.
  Value parameters;    // Strings, by name.
};

// The endpoints of an Integration's routes. YAML is parsed, and other languages are scanned for
// literal URIs.
class Routes {
 public:
  Result<> Add(const SourceFile& source);

  // "camel:SCHEME" for each endpoint.
  std::vector<Value> Dependencies() const;
  bool ServeHttp() const;
  // There are consumers, and none does anything until it is called.
  bool Passive() const;
  // The schedule that all active consumers have; empty if there is none.
  std::string Schedule() const;

 private:
  std::vector<Endpoint> consumers_;
  std::vector<Endpoint> producers_;
};

// The source's text, with each scheduled consumer made to fire once and at once.
std::string FiringOnce(const SourceFile& source);

}  // namespace kstage::camel
