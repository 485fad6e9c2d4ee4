#pragma once

#include "cluster/embedded/kind_rules.h"
#include "cluster/embedded/editing.h"

namespace kstage::embedded {

// As RulesFor, with the further defaults of a real server, and without what admission adds.
const KindRules& ServedRulesFor(const schema::KindInfo& kind);

// Whether a built-in kind is Pod, or has a template for pods.
bool HasPodSpec(std::string_view kind);
// Changes the pod's spec in an object of such a kind.
Value EditPodSpec(const Value& holder, Edit edit);

}  // namespace kstage::embedded
