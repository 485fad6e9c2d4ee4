#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "value/document.h"

namespace kstage {

// Reads the objects that each path names, in order, and reports whatever cannot be read.
// A path is a file, "-" for standard input, or a folder: its kustomization if it has one, or else
// the YAML and JSON files directly in it, by name.
std::vector<Document> LoadDocuments(std::span<const std::string> paths, Diagnostics& diagnostics);

// The file that kwok and kwokctl read unasked, if there is one.
std::optional<std::string> DefaultConfigFile();

}  // namespace kstage
