#pragma once

#include "apiserver/context.h"
#include "apiserver/options.h"
#include "apiserver/presentation.h"

// The answers about many objects, which are written as the client takes them.
namespace kstage::apiserver {

struct Selection {
  Query query;
  ListOptions options;
  Presentation presentation;
  HttpHeaders reply_headers;
};

// With a `deletion` that lacks only their names, it deletes the objects before it lists them.
HttpFeed::Start ListFeed(Context& context, Selection selection,
                         std::optional<embedded::Submission> deletion = std::nullopt);
HttpFeed::Start WatchFeed(Context& context, Selection selection);

// How much a feed writes before it lets other work in.
inline constexpr size_t kBytesInSlice = 128 << 10;
// A client that takes nothing for this long is cut off.
inline constexpr Duration kPatienceWithReader = 1min;

}  // namespace kstage::apiserver
