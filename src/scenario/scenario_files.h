#pragma once

#include <span>
#include <string>
#include <vector>

#include "value/document.h"

namespace kstage {

// Whether a document is meant as a Scenario, valid or not.
bool IsScenario(const Document& document);

// The Scenarios in these files, and in the files at any depth of these folders, each once. Other
// documents are passed over.
std::vector<Document> FindScenarios(std::span<const std::string> paths, Diagnostics& diagnostics);

}  // namespace kstage
