#pragma once

#include <string>

#include "engine/engine.h"
#include "schema/catalog.h"
#include "value/value.h"

namespace kstage {

// Why each Stage of the object's kind does or does not fire on it, as the JSON that
// docs/debugging.md describes. If the engine has the object cached, it is that version which is
// explained. Nothing is written, reserved, logged or woken. Not to be called inside a reconciler.
// `catalog` tells which fields of a write the server would drop.
Value Explain(Engine& engine, const Value& object,
              const schema::Catalog& catalog = schema::Catalog::Builtin());

// An explanation for people. It is printable, and ends in a newline.
std::string ExplanationText(const Value& explanation);

}  // namespace kstage
