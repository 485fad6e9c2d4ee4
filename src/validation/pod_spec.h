#pragma once

#include "validation/field.h"

namespace kstage::validation {

// The spec of a pod or of a template, with its defaults.
void CheckPodSpec(const Field& spec);
void CheckPodTemplate(const Field& pod_template);
// What depends on a new pod's name or annotations, beyond what holds for the metadata of any kind.
void CheckNewPodsMetadata(const Field& pod);
// The regular, init and ephemeral ones.
std::vector<Field> AllContainers(const Field& pod_spec);

// volumes.cc. Returns the names of the volumes that have no fault.
std::vector<Value> CheckVolumes(const Field& volumes);
void CheckMounts(const Field& container, const Value& volumes, std::span<const Value> sound);
void CheckFiles(std::string_view kind, const Field& source);
void CheckInnerPath(const Field& path);
bool StepsBack(std::string_view path);

// volume_sources.cc. `holder` is a pod's volume, or the spec of a PersistentVolume.
void CheckVolumeSource(const Field& holder, bool persistent);
void CheckDriverName(const Field& name);

// storage.cc
void CheckClaimSpec(const Field& spec);

// containers.cc
void CheckContainers(const Field& pod_spec, std::span<const Value> volumes);
void CheckPortNumberOrName(const Field& port);
void CheckFieldRef(const Field& reference, Field::Words allowed);

// resources.cc
void CheckPodResources(const Field& pod_spec);
void CheckResourceRef(const Field& reference, bool in_volume);
void CheckAmount(std::string_view resource, const Field& amount);
void CheckContainerAmounts(const Field& resources);
bool IsNegative(const Value& quantity);

// security.cc
void CheckSecurity(const Field& pod_spec);
// Of a pod or a template. A new one's annotations must also agree with its fields.
void CheckPodAnnotations(const Field& annotations, const Field& pod_spec, bool is_new);

// placement.cc
void CheckPlacement(const Field& pod_spec);
void CheckNodeSelector(const Field& selector);
void CheckTolerations(const Field& tolerations);

}  // namespace kstage::validation
