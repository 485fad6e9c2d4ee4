#pragma once

#include <string>
#include <string_view>

#include "value/value.h"

namespace kstage::camel {

// Where a route takes messages from, or sends them to: "SCHEME:PATH?PARAMETERS".
struct Endpoint {
  static Endpoint Parse(std::string_view uri, const Value& more_parameters = {});

  std::string_view parameter(std::string_view name) const { return parameters[name].str(); }
  bool serves_http() const;
  // Whether a consumer does nothing until it is called.
  bool passive() const;
  // Whether a consumer fires by the clock, and a CronJob can take its place.
  bool clocked() const;

  std::string scheme;  // Empty if the URI does not tell, as with a placeholder.
  std::string path;
  Value parameters;  // Strings, by name.
  // False if the source has more to it: the URI goes on in code, or is that of a template.
  bool literal = true;
};

}  // namespace kstage::camel
