#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "controllers/kata_config/api.h"
#include "controllers/kata_config/kept_object.h"

namespace kstage::kata {

// The objects that a KataConfig makes. Each Keep… and Remove… gives the writes that are still
// needed, in order.
class Installation {
 public:
  Installation(Cache& cache, const Value& options);

  std::vector<std::shared_ptr<Collection>> required_collections() const;
  // Only OpenShift serves SecurityContextConstraints.
  const std::shared_ptr<Collection>& optional_collection() const {
    return constraints_.collection();
  }
  std::string_view machine_config_name() const {
    return ObjectView(machine_config_.manifest()).name();
  }

  // The shape that it was made for; nothing if there is no installation.
  std::optional<Shape> shape(Reader& reader);
  bool HasMachineConfig(Reader& reader) { return !machine_config_.Get(reader).is_null(); }
  bool IsPublished(Reader& reader);

  std::vector<Write> KeepMachineConfig(ConfigView config, Shape shape, Reader& reader);
  // The pool, and its log level.
  std::vector<Write> KeepPool(ConfigView config, Shape shape, Reader& reader);
  // The RuntimeClass, and the monitor with what it needs.
  std::vector<Write> KeepPublished(ConfigView config, Shape shape, Reader& reader);

  std::vector<Write> RemoveMachineConfig(Reader& reader);
  std::vector<Write> RemoveAll(Reader& reader);

 private:
  Installation(Cache& cache, const Value& options, const Value& objects);

  KeptObject machine_config_;
  KeptObject pool_;
  KeptObject log_level_;
  KeptObject runtime_class_;
  KeptObject namespace_;
  KeptObject account_;
  KeptObject constraints_;
  KeptObject monitor_;
};

}  // namespace kstage::kata
