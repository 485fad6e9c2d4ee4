#include "controllers/integration/omissions.h"

#include <absl/strings/str_join.h>

#include <set>

#include "controllers/integration/catalog.h"
#include "controllers/integration/dependencies.h"
#include "controllers/integration/environment.h"
#include "controllers/integration/files.h"
#include "controllers/integration/java_command.h"
#include "kube/pod.h"

namespace kstage::camel {
namespace {

using Omissions = std::set<std::string>;

void NoteEndpoints(const Blueprint& blueprint, Omissions& notes) {
  for (const Endpoint& endpoint : blueprint.routes().endpoints()) {
    if (endpoint.scheme == "kamelet") {
      notes.insert(fmt::format("Kamelet {} is not loaded",
                               endpoint.path.substr(0, endpoint.path.find('/'))));
    } else if (endpoint.scheme == "knative") {
      notes.insert(fmt::format("Knative Eventing is not set up for knative:{}", endpoint.path));
    } else if (endpoint.scheme == "master") {
      notes.insert("leader election is not set up for master: endpoints");
    } else if (!endpoint.scheme.empty() && ExtensionOfScheme(endpoint.scheme).empty() &&
               blueprint.NeedsBuild()) {
      notes.insert(fmt::format("no dependency is known for the scheme {}", endpoint.scheme));
    }
  }
}

void NoteBuild(const Blueprint& blueprint, StatusView status, const KitView& kit,
               Omissions& notes) {
  for (const SourceFile& source : blueprint.sources()) {
    if (source.LoaderExtension().empty()) {
      notes.insert(fmt::format("no loader is known for the source {}", source.name));
    }
  }
  if (kit.has_configuration()) notes.insert("the kit's spec.configuration is not applied");
  if (!ListsRuntime(status)) {
    notes.insert(
        "it keeps the dependencies and the user that an earlier kstage gave it, until it is next "
        "changed");
    return;
  }
  for (const std::string& dependency : UnknownAmong(status.dependencies(), status.runtime())) {
    notes.insert(fmt::format("the dependency {} is unknown, and is not checked", dependency));
  }
}

void NotePod(const Blueprint& blueprint, Strategy strategy, StatusView status, Omissions& notes) {
  const TraitsView traits = blueprint.traits();
  if (traits.mount().hot_reload())
    notes.insert("hot reload is not done, so changed mounts restart no pod");
  for (const std::string& path : Mounts(blueprint, strategy, status).contested) {
    notes.insert(fmt::format("only the first of the mounts at {} is made", path));
  }
  for (const Value& pair : traits.variables()) {
    const Assignment variable = Assignment::Parse(pair.str());
    if (LooksLikeReference(variable.value) && ValueSource(variable.value).is_null()) {
      notes.insert(
          fmt::format("the variable {} is taken literally, as a reference is secret:NAME/KEY or "
                      "configmap:NAME/KEY",
                      variable.name));
    }
  }
  const PodSpecView patch(blueprint.spec().pod_patch());
  const Value patched = FindBy(patch.containers().items(), "name", traits.container().name());
  if (!RunsJava(blueprint, status)) {
    if (traits.jvm().given())
      notes.insert("the trait jvm is not applied to an image that starts itself");
  } else if (patched.has("command") && ListsRuntime(status)) {
    notes.insert("the command in spec.template gives way to java");
  }
}

void NoteWorkload(const Blueprint& blueprint, Strategy strategy, Omissions& notes) {
  const TraitsView traits = blueprint.traits();
  if (strategy != Strategy::kCronJob && !traits.cron().schedule().empty() &&
      !traits.cron().switched_off()) {
    notes.insert("cron.schedule is not applied, as the workload is no CronJob");
  }
  if (strategy == Strategy::kKnative) return;
  if (traits.knative().switched_on()) {
    notes.insert("knative-service.enabled is overruled by the profile or by deployer.kind");
  }
  if (!blueprint.WantsService()) {
    if (traits.service().switched_on())
      notes.insert("no Service is made, as no route serves HTTP and service.auto is not false");
  } else if (!traits.ingress().switched_off()) {
    notes.insert("no Ingress or Route is made for the Service");
  }
}

}  // namespace

std::string DescribeOmissions(const Blueprint& blueprint, Strategy strategy, StatusView status,
                              const KitView& kit) {
  Omissions notes;
  NoteEndpoints(blueprint, notes);
  NoteBuild(blueprint, status, kit, notes);
  NotePod(blueprint, strategy, status, notes);
  NoteWorkload(blueprint, strategy, notes);
  if (const std::string_view name = blueprint.integration().profile_object(); !name.empty()) {
    notes.insert(fmt::format("IntegrationProfile {} is not applied", name));
  }
  return absl::StrJoin(notes, "; ");
}

}  // namespace kstage::camel
