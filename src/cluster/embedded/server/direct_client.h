#pragma once

#include <memory>
#include <string>

#include "cluster/embedded/api_server.h"

namespace kstage::embedded {

// A client of a served cluster inside its own process, with all rights and no faults. Its writes go
// through admission like any other. The cluster must outlive it.
std::unique_ptr<Cluster> MakeDirectClient(Executor& executor, Store& store, ApiServer& server,
                                          const std::string& user);

}  // namespace kstage::embedded
