#include "cluster/embedded/listing.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <string>
#include <utility>
#include <vector>

#include "cluster/embedded/object_filter.h"
#include "cluster/embedded/refusal.h"

namespace kstage::embedded {
namespace {

// Written as "snapshot/namespace/name".
struct Cursor {
  uint64_t snapshot = 0;
  ObjectKey last;
};

ApiResult<Cursor> ParseCursor(std::string_view token) {
  Cursor cursor;
  if (token.empty()) return cursor;
  const std::vector<std::string_view> parts = absl::StrSplit(token, absl::MaxSplits('/', 2));
  if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &cursor.snapshot)) {
    return BadRequest("the continue token is not one of this server's");
  }
  cursor.last = ObjectKey(parts[1], parts[2]);
  return cursor;
}

}  // namespace

Page StoredPage::For(const Query& query) const {
  Page page{.resource_version = std::to_string(version), .continue_token = continue_token};
  page.items.reserve(items.size());
  for (const Stored& item : items)
    page.items.push_back(item.As(query.resource->api_version, query.keep_managed_fields));
  return page;
}

ApiResult<StoredPage> ScanPage(Store& store, const Query& query, const PageWish& wish) {
  const Kind* kind = store.Find(*query.resource);
  if (kind == nullptr) return NotServed(*query.resource);
  if (!kind->resource.listable) return NotAllowed(kind->resource.plural + " cannot be listed");
  KSTAGE_ASSIGN(const ObjectFilter filter, ObjectFilter::For(query, *kind));
  KSTAGE_ASSIGN(Cursor cursor, ParseCursor(wish.continue_token));
  Table& table = *kind->table;
  const bool of_past = wish.continue_token.empty() && wish.version != 0;
  if (of_past) cursor.snapshot = table.OpenSnapshot(wish.version, store.Now());
  const Table::Snapshot* snapshot = table.FindSnapshot(cursor.snapshot, store.Now());
  if (snapshot == nullptr && of_past) return Expired("the resource version is too old");
  if (snapshot == nullptr && !wish.continue_token.empty()) {
    return Expired("the continue token has expired; start the list again");
  }

  StoredPage page{.version = snapshot != nullptr ? snapshot->version : store.version()};
  bool more = false;
  int examined = 0;
  const Interest interest = filter.interest();
  const auto visit = [&](const ObjectKey& key, const Stored& stored) {
    more = (wish.limit > 0 && std::ssize(page.items) == wish.limit) ||
           examined++ == wish.most_examined;
    if (more) return false;
    if (filter.Matches(stored.object)) page.items.push_back(stored);
    cursor.last = key;
    return true;
  };
  if (interest.in == Interest::In::kName && snapshot == nullptr &&
      filter.ns().empty() != kind->resource.namespaced) {
    const ObjectKey key = kind->Key(filter.ns(), interest.value.str());
    visit(key, table.Find(key));
  } else {
    table.Scan(filter.ns(), ObjectKey(cursor.last), snapshot, visit,
               interest.in == Interest::In::kNode ? interest.value : Value());
  }
  if (!more) {
    // A client over the network may lose the last page, and ask for it again.
    table.CloseSnapshot(cursor.snapshot, store.served() ? store.Now() + 10s : Time::min());
    return page;
  }
  if (snapshot == nullptr) cursor.snapshot = table.OpenSnapshot(store.version(), store.Now());
  page.continue_token =
      fmt::format("{}/{}/{}", cursor.snapshot, cursor.last.ns.str(), cursor.last.name.str());
  return page;
}

}  // namespace kstage::embedded
