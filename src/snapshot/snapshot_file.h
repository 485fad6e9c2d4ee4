#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/result.h"
#include "base/time.h"
#include "value/value.h"

// kwokctl's format "k8s": the objects as a stream of YAML documents, perhaps in gzip.
namespace kstage {

// For a file called `path`, which is compressed if that ends in .gz or .tgz.
Result<std::string> EncodeSnapshot(std::span<const Value> objects, std::string_view path);

// Fails if the file exists, so that no work is wasted.
Result<> CheckIsNew(const std::string& path);
// Makes a new file, and never replaces one. Only its owner can read it, as it has the Secrets.
Result<> WriteSnapshot(const std::string& path, std::string_view bytes);

// Each object has an apiVersion, a kind and a name. The times that kwokctl writes as offsets count
// from `now`. The result is whole only if there is no error. "-" is standard input.
std::vector<Value> ReadSnapshot(const std::string& path, Time now, Diagnostics& diagnostics);

}  // namespace kstage
