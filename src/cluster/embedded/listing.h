#pragma once

#include <string_view>

#include "cluster/cluster.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// One page of Cluster::List. Its cost is that of the objects that it passes, and all pages of a
// list show the same instant.
ApiResult<Page> ListPage(Store& store, const Query& query, int limit,
                         std::string_view continue_token);

}  // namespace kstage::embedded
