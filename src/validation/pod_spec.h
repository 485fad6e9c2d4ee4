#pragma once

#include "validation/field.h"

namespace kstage::validation {

// The spec of a pod or of a template, with its defaults.
void CheckPodSpec(const Field& spec);
void CheckPodTemplate(const Field& pod_template);

// Its parts, each in the file of its name.
// Returns the names of the volumes that have no fault.
std::vector<Value> CheckVolumes(const Field& volumes);
void CheckClaimSpec(const Field& spec);
void CheckContainers(const Field& pod_spec, std::span<const Value> volumes);
void CheckResources(const Field& resources);
void CheckPlacement(const Field& pod_spec);
void CheckNodeSelector(const Field& selector);

// Shared by those.
void CheckPortNumberOrName(const Field& port);
void CheckInnerPath(const Field& path);
void CheckFieldRef(const Field& reference, Field::Words allowed);
void CheckProfiles(const Field& security_context);
bool IsNegative(const Value& quantity);

}  // namespace kstage::validation
