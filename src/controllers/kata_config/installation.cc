#include "controllers/kata_config/installation.h"

#include <fmt/format.h>

#include "value/yaml.h"

namespace kstage::embedded_files {
std::string_view KataConfigObjects();
}

namespace kstage::kata {
namespace {

Value WithExtension(const Value& machine_config, const Value& extension) {
  if (extension.is_null()) return machine_config;
  return machine_config.WithPath({"spec", "extensions"}, Value::Array({extension}));
}

Value WithImage(const Value& monitor, const Value& image) {
  if (image.is_null()) return monitor;
  const Value& container = monitor["spec"]["template"]["spec"]["containers"].at(0);
  return monitor.WithPath({"spec", "template", "spec", "containers"},
                          Value::Array({container.With("image", image)}));
}

Value OwnedBy(ConfigView config, const KeptObject& object) {
  const Value owner = OwnerReference(config.object(), Ownership::kController);
  return object.manifest().WithPath({"metadata", "ownerReferences"}, Value::Array({owner}));
}

}  // namespace

Installation::Installation(Cache& cache, const Value& options)
    : Installation(cache, options, ParseYaml(embedded_files::KataConfigObjects()).value()) {}

Installation::Installation(Cache& cache, const Value& options, const Value& objects)
    : machine_config_(cache, WithExtension(objects["machineConfig"], options["kataExtension"])),
      pool_(cache, objects["pool"]),
      log_level_(cache, objects["logLevel"]),
      runtime_class_(cache, objects["runtimeClass"]),
      namespace_(cache, objects["namespace"]),
      account_(cache, objects["account"]),
      constraints_(cache, objects["constraints"]),
      monitor_(cache, WithImage(objects["monitor"], options["kataMonitorImage"])) {}

std::vector<std::shared_ptr<Collection>> Installation::required_collections() const {
  return {machine_config_.collection(), pool_.collection(),      log_level_.collection(),
          runtime_class_.collection(),  namespace_.collection(), account_.collection(),
          monitor_.collection()};
}

std::optional<Shape> Installation::shape(Reader& reader) {
  const std::string_view role = ObjectView(machine_config_.Get(reader)).labels()[kConfigRole].str();
  const Value& selector = runtime_class_.Get(reader)["scheduling"]["nodeSelector"];
  if (role == "master") return Shape::kConverged;
  if (role == "kata-oc" || !pool_.Get(reader).is_null()) return Shape::kRegular;
  if (selector.has(kKataRole)) return Shape::kRegular;
  if (selector.has(kMasterRole)) return Shape::kConverged;
  return std::nullopt;
}

bool Installation::IsPublished(Reader& reader) {
  return !runtime_class_.Get(reader).is_null() && !monitor_.Get(reader).is_null();
}

std::vector<Write> Installation::KeepMachineConfig(ConfigView config, Shape shape, Reader& reader) {
  // A name may be longer than a label's value.
  std::string_view app = config.name().substr(0, 63);
  app = app.substr(0, app.find_last_not_of("-.") + 1);
  const Value labels = Value::Object({{kConfigRole, KataPoolName(shape)}, {"app", app}});
  std::vector<Write> writes;
  machine_config_.Keep(machine_config_.manifest().WithPath({"metadata", "labels"}, labels), reader,
                       writes);
  return writes;
}

std::vector<Write> Installation::KeepPool(ConfigView config, Shape shape, Reader& reader) {
  std::vector<Write> writes;
  if (shape == Shape::kRegular) pool_.Keep(pool_.manifest(), reader, writes);
  if (config.log_level() == "info" && log_level_.Get(reader).is_null()) return writes;
  const std::string pool_label =
      fmt::format("pools.operator.machineconfiguration.openshift.io/{}", KataPoolName(shape));
  log_level_.Keep(
      log_level_.manifest()
          .WithPath({"spec", "containerRuntimeConfig", "logLevel"}, config.log_level())
          .WithPath({"spec", "machineConfigPoolSelector", "matchLabels", pool_label}, ""),
      reader, writes);
  return writes;
}

std::vector<Write> Installation::KeepPublished(ConfigView config, Shape shape, Reader& reader) {
  const Value nodes = Value::Object({{KataPoolLabel(shape), ""}});
  std::vector<Write> writes;
  runtime_class_.Keep(
      OwnedBy(config, runtime_class_).WithPath({"scheduling", "nodeSelector"}, nodes), reader,
      writes);
  namespace_.Keep(namespace_.manifest(), reader, writes);
  account_.Keep(account_.manifest(), reader, writes);
  if (constraints_.collection()->synced()) {
    constraints_.Keep(OwnedBy(config, constraints_), reader, writes);
  }
  monitor_.Keep(
      OwnedBy(config, monitor_).WithPath({"spec", "template", "spec", "nodeSelector"}, nodes),
      reader, writes);
  return writes;
}

std::vector<Write> Installation::RemoveMachineConfig(Reader& reader) {
  std::vector<Write> writes;
  machine_config_.Remove(reader, writes);
  return writes;
}

// The namespace and the account stay, as others may have made them. The RuntimeClass goes last,
// because it tells the shape.
std::vector<Write> Installation::RemoveAll(Reader& reader) {
  std::vector<Write> writes;
  for (KeptObject* object :
       {&machine_config_, &pool_, &monitor_, &constraints_, &log_level_, &runtime_class_}) {
    if (object->collection()->synced()) object->Remove(reader, writes);
  }
  return writes;
}

}  // namespace kstage::kata
