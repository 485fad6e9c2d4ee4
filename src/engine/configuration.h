#pragma once

#include <span>
#include <string>
#include <vector>

#include "kubelet/options.h"
#include "kubelet/usage_rules.h"
#include "runtime/runtime.h"
#include "stage/stage.h"
#include "value/document.h"

namespace kstage {

// All that an Engine needs to know, checked and compiled.
struct Configuration {
  RuntimeOptions runtime;
  kubelet::Options kubelet;
  kubelet::UsageConfig usage;
  std::vector<stage::StagePtr> stages;
  // Whether Stages are also read from the cluster, and whether their templates may then read this
  // process's environment.
  bool cluster_stages = false;
  bool trust_cluster_stages = false;

  // KwokConfiguration's `options`, with the flags laid over them.
  Value options;
  // Whether a pack makes nodes Ready.
  bool has_base_pack = false;
};

// What a user has asked for.
struct ConfigurationSources {
  // Stages, usage rules and KwokConfigurations. Other kinds draw a warning.
  std::vector<Document> documents;
  std::vector<std::string> packs;
  // Flags, under the names of KwokConfiguration's `options`.
  Value flags;
  // No cluster is in view, so Stages that leave nodes and pods alone need not start them.
  bool without_cluster = false;
};

// Whether a document configures kstage.
bool IsConfiguration(const Document& document);

// Reports all that is wrong. The result is fit to run only if none of that is an error.
Configuration Configure(const ConfigurationSources& sources, Diagnostics& diagnostics);

// How many of the ways to choose nodes the options use.
int NodeSelectionModes(const Value& options);

}  // namespace kstage
