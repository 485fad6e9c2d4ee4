#pragma once

#include <string>
#include <vector>

#include "controllers/integration/api.h"
#include "controllers/integration/routes.h"
#include "controllers/integration/sources.h"
#include "controllers/integration/trait_views.h"
#include "controllers/integration/views.h"

namespace kstage::camel {

enum class Strategy { kDeployment, kCronJob, kKnative };

// What an Integration asks for, with its platform's defaults and in one spelling. Any input gives a
// blueprint and a digest; only one that passes Check may be built.
class Blueprint {
 public:
  Blueprint(const Value& integration, PlatformSpecView platform, const Settings& settings,
            const ConfigMapNamed& config_map_named);

  Result<> Check(Strategy strategy, bool knative_served) const;
  Strategy ChooseStrategy(const Value& profile, bool knative_served) const;

  IntegrationView integration() const { return IntegrationView(integration_); }
  std::string_view name() const { return integration().name(); }
  // Without `replicas`. The platform's traits and configuration are merged in.
  SpecView spec() const { return SpecView(spec_); }
  TraitsView traits() const { return TraitsView(spec().traits()); }
  const std::vector<SourceFile>& sources() const { return sources_; }
  // As they are to run.
  std::vector<SourceFile> SourcesUnder(Strategy strategy) const;
  const Routes& routes() const { return routes_; }
  const Value& operator_id() const { return operator_id_; }
  const Value& digest() const { return digest_; }

  int64_t replicas() const { return integration().written().replicas(); }
  // Null unless it brings its own image.
  const Value& image() const { return traits().container().image(); }
  KitReference named_kit() const { return spec().kit(); }
  bool NeedsBuild() const { return image().is_null() && !named_kit().exists(); }
  // Whether its image is a kit's, or is named as one that was promoted from another cluster.
  bool RunsKitImage() const;
  // Null if there is none.
  Value PullSecret() const;
  // A sorted set.
  Value BuildModes() const;
  // The values of one type of `configuration`.
  std::vector<Value> Configured(std::string_view type) const;
  // Empty if none is given or can be derived.
  std::string Schedule() const;
  bool WantsService() const;

 private:
  Result<> ReadSources(const ConfigMapNamed& config_map_named);
  Result<> CheckConfiguration() const;
  Result<> CheckName(Strategy strategy) const;

  Value integration_;
  Value spec_;
  Value operator_id_;
  Value registry_secret_;
  std::vector<SourceFile> sources_;
  Routes routes_;
  Result<> sources_read_;
  Value digest_;
};

}  // namespace kstage::camel
