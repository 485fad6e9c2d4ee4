#pragma once

#include "engine/engine.h"
#include "schema/catalog.h"
#include "stage/evaluation.h"

namespace kstage {

// Renders a Stage's steps, and gives a list of what each write would do after those before it:
// {action, object, subresource, changes, changesNothing, event, notes, error}. The changes are
// worked out from the cache, so they lack what admission and the server's own defaults add.
Result<Value> PreviewWrites(Engine& engine, stage::Evaluation& evaluation, Random random,
                            const schema::Catalog& catalog);

}  // namespace kstage
