#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "schema/catalog.h"

// The resources and subresources that are served. Routing and discovery both go by these.
namespace kstage::apiserver {

struct Offer {
  std::string_view subresource;  // Empty for the resource itself.
  KindRef kind;                  // Of what is sent to it.
  std::span<const std::string_view> verbs;
};

// The resource itself comes first.
std::vector<Offer> OffersOf(const schema::KindInfo& kind);
std::optional<Offer> OfferOf(const schema::KindInfo& kind, std::string_view subresource);

// A resource that has no stored objects behind it, such as that of access reviews.
struct PassingResource {
  std::string_view api_version;
  std::string_view plural;
  std::string_view kind;
  bool namespaced = false;
  std::span<const std::string_view> verbs;
};
std::span<const PassingResource> PassingResources();

// Two of those are of this version, and are there only if a kubelet answers for them.
inline constexpr std::string_view kMetricsVersion = "metrics.k8s.io/v1beta1";

}  // namespace kstage::apiserver
