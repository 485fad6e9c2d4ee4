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

ApiResult<Page> ListPage(Store& store, const Query& query, int limit,
                         std::string_view continue_token) {
  const Kind* kind = store.Find(*query.resource);
  if (kind == nullptr) return NotServed(*query.resource);
  if (!kind->resource.listable) return NotAllowed(kind->resource.plural + " cannot be listed");
  KSTAGE_ASSIGN(const ObjectFilter filter, ObjectFilter::For(query, *kind));
  KSTAGE_ASSIGN(Cursor cursor, ParseCursor(continue_token));
  Table& table = *kind->table;
  const Table::Snapshot* snapshot = table.FindSnapshot(cursor.snapshot, store.Now());
  if (!continue_token.empty() && snapshot == nullptr) {
    return Expired("the continue token has expired; start the list again");
  }

  Page page{.resource_version =
                std::to_string(snapshot != nullptr ? snapshot->version : store.version())};
  bool more = false;
  table.Scan(filter.ns(), cursor.last, snapshot, [&](const ObjectKey&, const Stored& stored) {
    more = limit > 0 && std::ssize(page.items) == limit;
    if (!more && filter.Matches(stored.object)) {
      page.items.push_back(stored.As(kind->resource.api_version, query.keep_managed_fields));
    }
    return !more;
  });
  if (!more) {
    table.CloseSnapshot(cursor.snapshot);
    return page;
  }
  if (snapshot == nullptr) cursor.snapshot = table.OpenSnapshot(store.version(), store.Now());
  const ObjectView last(page.items.back());
  page.continue_token = fmt::format("{}/{}/{}", cursor.snapshot, last.ns(), last.name());
  return page;
}

}  // namespace kstage::embedded
