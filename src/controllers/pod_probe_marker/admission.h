#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/index.h"

// The two admission webhooks. Each takes an AdmissionReview's `request`, and gives its `response`.
namespace kstage::probes {

inline constexpr std::string_view kValidatePath = "/validate-apps-kruise-io-podprobemarker";
inline constexpr std::string_view kMutatePath = "/mutate-pod";

Value ValidateMarker(const Value& request);

// Writes the probes of the markers that select a new pod into its annotations, for a serverless
// provider to run.
Value AnnotatePod(const Value& request, const Index::Bucket& markers_of_namespace);

// Their configurations. A `clientConfig` has only a `url`, which is only the path.
std::vector<Value> WebhookConfigurations(bool serverless);

}  // namespace kstage::probes
