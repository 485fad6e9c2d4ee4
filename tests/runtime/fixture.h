#pragma once

#include <gtest/gtest.h>

#include "runtime/runtime.h"
#include "world/world.h"

namespace kstage::testing {

// A runtime with a small window, on an embedded cluster that lags.
class RuntimeTest : public ::testing::Test {
 protected:
  void SetData(const std::string& name, std::string_view data) {
    w.Apply(ConfigMap(name, fmt::format("data: {}", data)));
  }
  std::shared_ptr<Collection> ConfigMaps() { return runtime.cache().Open(kConfigMap); }

  EmbeddedWorld w;
  Metrics metrics;
  std::unique_ptr<EmbeddedClient> connection = w.cluster().Connect(Lagging());
  Runtime runtime{w.executor(), *connection, metrics, {.write_window = 2}};
};

}  // namespace kstage::testing
