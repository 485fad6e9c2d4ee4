#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "controllers/integration/api.h"
#include "kube/object.h"

// Views of an Integration, its parts and its children. What a view reads must outlive it.
namespace kstage::camel {

// Reads an item of `spec.sources` or `spec.resources`.
class DataView {
 public:
  explicit DataView(const Value& data) : data_(data) {}

  std::string_view name() const { return data_["name"].str(); }
  std::string_view content() const { return data_["content"].str(); }
  // Base64, or null.
  const Value& raw_content() const { return data_["rawContent"]; }
  // The ConfigMap that holds the content, or null; and the key there.
  Value config_map() const { return FirstOf({data_["contentRef"]}); }
  Value key() const { return FirstOf({data_["contentKey"], "content"}); }
  bool compressed() const { return data_["compression"].boolean(); }

  std::string_view language() const { return data_["language"].str(); }
  const Value& loader() const { return data_["loader"]; }
  const Value& type() const { return data_["type"]; }
  const Value& property_names() const { return data_["property-names"]; }
  // Of a resource. Null if it has none of its own.
  Value mount_path() const { return FirstOf({data_["mountPath"], data_["path"]}); }

 private:
  const Value& data_;
};

// Reads an item of `spec.configuration`.
class ConfigurationView {
 public:
  explicit ConfigurationView(const Value& item) : item_(item) {}

  std::string_view type() const { return item_["type"].str(); }
  const Value& value() const { return item_["value"]; }

 private:
  const Value& item_;
};

// Reads a reference to a kit. Each part is null if it is not given.
class KitReference {
 public:
  explicit KitReference(const Value& reference) : reference_(reference) {}
  static Value To(const Value& ns, const Value& name) {
    return Fields({{"name", name}, {"namespace", ns}});
  }

  bool exists() const { return !reference_.is_null(); }
  Value name() const { return FirstOf({reference_["name"]}); }
  Value ns() const { return FirstOf({reference_["namespace"]}); }
  ObjectKey key() const { return {ns().str(), name().str()}; }

 private:
  const Value& reference_;
};

class SpecView {
 public:
  explicit SpecView(const Value& spec) : spec_(spec) {}

  int64_t replicas() const { return FirstOf({spec_["replicas"], 1}).integer(); }
  const Value& profile() const { return spec_["profile"]; }
  const Value& traits() const { return spec_["traits"]; }
  const Value& flows() const { return spec_["flows"]; }
  // Read the items of these two with DataView.
  const Value& sources() const { return spec_["sources"]; }
  std::span<const Value> resources() const { return spec_["resources"].items(); }
  std::span<const Value> configuration() const { return spec_["configuration"].items(); }
  std::span<const Value> dependencies() const { return spec_["dependencies"].items(); }
  const Value& repositories() const { return spec_["repositories"]; }
  bool builds_from_git() const { return !spec_["git"].is_null(); }

  KitReference kit() const { return KitReference(spec_["integrationKit"]); }
  // As Camel K 1.x had it.
  const Value& kit_name() const { return spec_["kit"]; }

  Value service_account() const { return FirstOf({spec_["serviceAccountName"]}); }
  // What is merged onto the pod's spec.
  const Value& pod_patch() const { return spec_["template"]["spec"]; }

 private:
  const Value& spec_;
};

// Reads an Integration's status. Kits and platforms have some of the same fields.
class StatusView {
 public:
  explicit StatusView(const Value& status) : status_(status) {}

  std::string_view phase() const { return status_["phase"].str(); }
  const Value& digest() const { return status_["digest"]; }
  const Value& platform() const { return status_["platform"]; }
  const Value& profile() const { return status_["profile"]; }
  const Value& image() const { return status_["image"]; }
  CamelRuntime runtime() const { return CamelRuntime::In(status_); }
  KitReference kit() const { return KitReference(status_["integrationKit"]); }
  const Value& dependencies() const { return status_["dependencies"]; }
  // What the pods need to know of the kit, as traits in normal form.
  const Value& traits() const { return status_["traits"]; }

  const Value& conditions() const { return status_["conditions"]; }
  ConditionView condition(std::string_view type) const {
    return ConditionView::In(conditions(), type);
  }
  const Value& first_true(std::string_view type) const {
    return condition(type).value()["firstTruthyTime"];
  }

 private:
  const Value& status_;
};

class IntegrationView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  SpecView written() const { return SpecView(spec()); }
  StatusView reported() const { return StatusView(status()); }
  // Whether it only stands for a workload that someone else has made.
  bool imported() const { return annotation("camel.apache.org/is-synthetic") == "true"; }
  // The name of an IntegrationProfile, which is another thing than `spec.profile`.
  std::string_view profile_object() const {
    return annotation("camel.apache.org/integration-profile.id");
  }
  bool held_after_build() const {
    return annotation("camel.apache.org/dont-run-after-build") == "true";
  }
};

// Reads the spec of an IntegrationPlatform, which may be null.
class PlatformSpecView {
 public:
  explicit PlatformSpecView(const Value& spec) : spec_(spec) {}

  const Value& profile() const { return spec_["profile"]; }
  const Value& traits() const { return spec_["traits"]; }
  std::span<const Value> configuration() const { return spec_["configuration"].items(); }
  const Value& build() const { return spec_["build"]; }
  CamelRuntime runtime() const { return CamelRuntime::In(build()); }
  // Null if there is none.
  Value registry() const { return FirstOf({build()["registry"]["address"]}); }
  Value registry_secret() const { return FirstOf({build()["registry"]["secret"]}); }

 private:
  const Value& spec_;
};

// Reads an item of a container's `env`.
class VariableView {
 public:
  explicit VariableView(const Value& variable) : variable_(variable) {}

  std::string_view name() const { return variable_["name"].str(); }
  // Null if it comes from elsewhere.
  const Value& value() const { return variable_["value"]; }

 private:
  const Value& variable_;
};

class CronJobView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  bool ever_scheduled() const { return !status()["lastScheduleTime"].is_null(); }
  bool active() const { return !status()["active"].empty(); }
  bool keeps_history() const {
    return spec()["successfulJobsHistoryLimit"] != 0 || spec()["failedJobsHistoryLimit"] != 0;
  }
};

// Reads why a container is waiting, or has terminated.
class StateView {
 public:
  explicit StateView(const Value& state) : state_(state) {}

  std::string_view reason() const { return state_["reason"].str(); }
  std::string_view message() const { return state_["message"].str(); }

 private:
  const Value& state_;
};

class ConfigMapView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  // Each is null if there is no such key.
  const Value& text(std::string_view key) const { return object()["data"][key]; }
  const Value& base64(std::string_view key) const { return object()["binaryData"][key]; }
};

}  // namespace kstage::camel
