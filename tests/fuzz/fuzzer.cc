// libFuzzer's entry points. $KSTAGE_FUZZ_TARGET names the target, whose seeds are first written to
// the folder $KSTAGE_FUZZ_CORPUS, if that is set. Without a target, it lists them all.

#include <cstdint>
#include <cstdlib>

#include "base/file.h"
#include "fuzz/targets.h"
#include "support/values.h"

namespace {

using kstage::fuzz::AllTargets;
using kstage::fuzz::Target;

Target Choose() {
  const char* name = std::getenv("KSTAGE_FUZZ_TARGET");
  for (const Target& target : AllTargets()) {
    if (name == nullptr) fmt::println("{}", target.name);
    if (name != nullptr && target.name == name) return target;
  }
  if (name != nullptr) fmt::println(stderr, "there is no target {}", name);
  std::exit(name == nullptr ? 0 : 2);
}

const Target& Chosen() {
  static const Target target = Choose();
  return target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const Target& target = Chosen();
  const char* corpus = std::getenv("KSTAGE_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : SeedsOf(target)) {
    kstage::testing::Must(kstage::WriteFile(fmt::format("{}/seed-{}", corpus, number++), seed));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Chosen().run({reinterpret_cast<const char*>(data), size});
  return 0;
}
