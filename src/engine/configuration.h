#pragma once

#include <map>
#include <string>
#include <vector>

#include "controllers/controller_definition.h"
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
  // The checked rules of the kubelet endpoint, and the kinds of them that `run` also reads from the
  // cluster, if it serves.
  std::vector<Value> endpoint_rules;
  std::vector<KindRef> live_endpoint_kinds;
  std::vector<stage::StagePtr> stages;
  std::vector<const ControllerDefinition*> controllers;
  // Where the Leases of leader election are. If it is empty, this is taken to be the only instance.
  std::string election_namespace;
  // Whether Stages are also read from the cluster, and whether their templates may then read this
  // process's environment.
  bool cluster_stages = false;
  bool trust_cluster_stages = false;

  // KwokConfiguration's `options`, with the flags laid over them.
  Value options;
  // Whether a pack makes nodes Ready.
  bool has_base_pack = false;
  // The names of each loaded pack's Stages.
  std::map<std::string, std::vector<std::string>, std::less<>> stages_of_pack;
  // The CustomResourceDefinitions of the packs, the controllers and the documents. The engine does
  // not install them.
  std::vector<Value> crds;
};

// What a user has asked for.
struct ConfigurationSources {
  // Stages, rules, CRDs and KwokConfigurations. Other kinds draw a warning.
  std::vector<Document> documents;
  std::vector<std::string> packs;
  std::vector<std::string> controllers;
  // Flags, under the names of KwokConfiguration's `options`.
  Value flags;
  // No cluster is in view, so Stages that leave nodes and pods alone need not start them.
  bool without_cluster = false;
  // The cluster may have real nodes. If controllers are named and no nodes are, none is managed.
  bool on_real_cluster = false;
};

// Whether a document configures kstage.
bool IsConfiguration(const Document& document);

// Reports all that is wrong. The result is fit to run only if none of that is an error.
Configuration Configure(const ConfigurationSources& sources, Diagnostics& diagnostics);

// How many of the ways to choose nodes the options use.
int NodeSelectionModes(const Value& options);

// Whether any Stage is, or may be, for nodes or pods.
bool StagesNodesOrPods(const Configuration& configuration);

}  // namespace kstage
