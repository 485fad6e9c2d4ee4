#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "value/value.h"

namespace kstage::camel {

// A ConfigMap of the Integration's namespace, or null.
using ConfigMapNamed = std::function<Value(std::string_view name)>;

struct SourceFile {
  // `written` is an item of `spec.sources`.
  static Result<SourceFile> Read(const Value& written, const ConfigMapNamed& config_map_named);

  // The extension that reads it; empty if its language is unknown.
  std::string_view LoaderExtension() const;
  // Whether a native image must be built with it, rather than read it at the start.
  bool NeedsCompiling() const;
  // Its name, with the ending by which Camel knows its language.
  std::string FileName() const;

  std::string name;
  std::string language;  // As given, or else by the name's ending.
  Value loader;
  Value type;
  Value property_names;
  Value text;  // Decoded and unpacked.
  // The user's ConfigMap and its key, if they hold this very text.
  Value config_map;
  Value key;
};

// The item of `status.generatedSources` that holds `spec.flows`.
Value SourceOfFlows(const Value& flows);

}  // namespace kstage::camel
