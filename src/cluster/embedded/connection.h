#pragma once

#include <memory>

#include "base/executor.h"
#include "base/random.h"
#include "cluster/embedded/api_server.h"
#include "cluster/embedded/embedded_cluster.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// The network between one client and the server: it makes every call asynchronous, and is where
// faults happen.
std::unique_ptr<EmbeddedClient> MakeConnection(Executor& executor, Store& store, ApiServer& server,
                                               Faults faults, Random random);

}  // namespace kstage::embedded
