#pragma once

#include <functional>
#include <vector>

#include "base/diagnostic.h"
#include "stage/stage.h"
#include "value/document.h"
#include "value/form.h"

namespace kstage::stage {

inline const KindRef kStageKind{"kwok.x-k8s.io/v1alpha1", "Stage"};

const Form& StageForm();

struct CompileOptions {
  // Further template functions for the Stages of a kind. A Host implements them.
  std::function<std::vector<gotemplate::HostFunction>(const KindRef&)> functions;
  // Whether templates may read this process's environment and resolve host names.
  bool allow_environment = true;
};

// Reports all that is wrong with a Stage, and gives null if any of that is an error.
StagePtr Compile(const Document& document, const CompileOptions& options, Diagnostics& diagnostics);

}  // namespace kstage::stage
