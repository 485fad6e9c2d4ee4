#pragma once

#include <string_view>

#include "cluster/cluster.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

struct PageWish {
  int limit = 0;  // 0 means all.
  std::string_view continue_token;
  // With none of that, the version to list; 0 means the present one.
  uint64_t version = 0;
  // It ends the page early after looking at this many objects.
  int most_examined = INT32_MAX;
};

struct StoredPage {
  Page For(const Query& query) const;

  std::vector<Stored> items;
  uint64_t version = 0;
  std::string continue_token;
};

// One page of a list. Its cost is that of the objects that it passes, and all pages of a list show
// the same instant.
ApiResult<StoredPage> ScanPage(Store& store, const Query& query, const PageWish& wish);

}  // namespace kstage::embedded
