#pragma once

#include "schema/catalog.h"
#include "value/document.h"

namespace kstage {

// Warns of a kind that is nearly a known one, and of fields that a built-in kind lacks and the
// cluster will drop. Neither is an error, as the manifest may be from a newer Kubernetes.
void WarnOfMisspellings(const Cursor& manifest, const schema::Catalog& catalog);

}  // namespace kstage
