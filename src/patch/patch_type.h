#pragma once

namespace kstage {

enum class PatchType { kJson, kMerge, kStrategic, kApply };

}  // namespace kstage
