#include "served/write_behind.h"

#include <algorithm>
#include <tuple>

#include "base/log.h"
#include "cluster/embedded/api_server.h"
#include "cluster/embedded/store.h"
#include "value/json.h"

namespace kstage {
namespace {

constexpr Duration kBatchTime = 250ms;
// The loop does not go on while a change of this age is not on the disk.
constexpr Duration kOldestUnsaved = 900ms;
constexpr Duration kRetryTime = 1s;
// More versions than a process can hand out beyond those in its file.
constexpr uint64_t kLeapAfterKill = 1'000'000'000;

std::string KindAndGroup(std::string_view api_version, std::string_view kind) {
  const std::string_view group = GroupOf(api_version);
  return group.empty() ? std::string(kind) : fmt::format("{}.{}", kind, group);
}

}  // namespace

Result<std::unique_ptr<WriteBehind>> WriteBehind::Open(EventLoop& loop, EmbeddedCluster& cluster,
                                                       const std::string& path) {
  KSTAGE_ASSIGN(std::unique_ptr<ObjectFile> file, ObjectFile::Open(path));
  std::unique_ptr<WriteBehind> result(new WriteBehind(loop, cluster, std::move(file)));
  KSTAGE_TRY(result->Restore());
  return result;
}

Result<> WriteBehind::Restore() {
  embedded::Store& store = cluster_.store();
  KSTAGE_ASSIGN(const ObjectFile::Mark mark, file_->ReadMark());
  const std::vector<Value> first_namespaces = cluster_.Objects({"v1", "Namespace"});
  KSTAGE_TRY(file_->ReadObjects(
      KindAndGroup(kCrd.api_version, kCrd.kind), [&](std::string_view json) -> Result<> {
        KSTAGE_ASSIGN(const Value object, ParseJson(json));
        // Such is an object whose CRD serves no version at present.
        if (const Result<> restored = store.Restore(object); !restored)
          Log(LogLevel::kWarning, "{}; it stays in the file, and is not served",
              restored.error().message);
        return {};
      }));
  if (!mark.final)
    Log(LogLevel::kWarning,
        "the cluster was not stopped in order, and may have lost its last second");
  store.ResumeAt(mark.version + (mark.final ? 0 : kLeapAfterKill));
  KSTAGE_TRY(file_->Write({}, {store.version(), false}));
  store.Listen(lifetime_.Guard(std::bind_front(&WriteBehind::Note, this)));
  // Those that the file lacks are new, and need versions that are.
  for (const Value& ns : first_namespaces) {
    const ObjectKey key = ObjectKey::Of(ns);
    const embedded::Stored present = store.namespaces().Find(key);
    if (present.object == ns) store.Put(store.namespaces(), key, present);
  }
  return {};
}

void WriteBehind::Note(const embedded::Table& table, const ObjectKey& key,
                       const embedded::Change& change) {
  if (unwritten_.empty()) {
    unwritten_since_ = loop_.SteadyNow();
    WriteAfter(kBatchTime);
  }
  const bool removed = change.after.object.is_null();
  unwritten_[{&table, key}] = {removed ? change.before : change.after, removed};
}

void WriteBehind::WriteAfter(Duration delay) {
  timer_.After(delay, [this] { StartBatch(); });
}

void WriteBehind::StartBatch() {
  if (outcome_.valid()) return WriteAfter(25ms);
  std::packaged_task<Result<>()> write([file = file_, rows = RowsOfUnwritten(),
                                        version = cluster_.store().version()]() mutable {
    std::ranges::sort(
        rows, {}, [](const ObjectFile::Row& row) { return std::tie(row.kind, row.ns, row.name); });
    // This thread may still be ending when the file is to be closed.
    return std::exchange(file, nullptr)->Write(std::exchange(rows, {}), {version, false});
  });
  outcome_ = write.get_future();
  batch_ = std::exchange(unwritten_, {});
  loop_.RunBlocking(
      [write = std::move(write)]() mutable -> Result<std::string> {
        write();
        return "";
      },
      lifetime_.Guard([this](const Result<std::string>&) {
        if (outcome_.valid() && outcome_.wait_for(0s) == std::future_status::ready) EndBatch();
      }));
  if (failing_) return;
  const Duration left = unwritten_since_ + kOldestUnsaved - loop_.SteadyNow();
  if (left <= 0s) return EndBatch();
  overdue_.After(left, [this] { EndBatch(); });
}

// It waits for the batch if it must.
void WriteBehind::EndBatch() {
  if (!outcome_.valid()) return;
  overdue_.Cancel();
  const Result<> written = outcome_.get();
  if (!written) {
    // Of an object that has changed again, the later state stays.
    unwritten_.insert(batch_.begin(), batch_.end());
    WriteAfter(kRetryTime);
  }
  batch_.clear();
  if (std::exchange(failing_, !written) == !written) return;
  if (written) {
    Log(LogLevel::kInfo, "the objects are saved, and writes are accepted again");
    return cluster_.server().RefuseWrites("");
  }
  const std::string why = fmt::format(
      "the cluster cannot save its objects, and refuses writes until there is room on its disk: {}",
      written.error().message);
  Log(LogLevel::kError, "{}", why);
  cluster_.server().RefuseWrites(why);
}

std::vector<ObjectFile::Row> WriteBehind::RowsOfUnwritten() const {
  std::vector<ObjectFile::Row> rows;
  rows.reserve(unwritten_.size());
  for (const auto& [place, latest] : unwritten_) {
    const ObjectView view(latest.stored.object);
    rows.push_back({KindAndGroup(view.api_version(), view.kind()),
                    std::string(place.second.ns.str()), std::string(place.second.name.str()),
                    latest.removed ? ""
                                   : ToJson(latest.stored.As(view.api_version(),
                                                             /*keep_managed_fields=*/true))});
  }
  return rows;
}

Result<> WriteBehind::Finish() {
  EndBatch();
  timer_.Cancel();
  return file_->Write(RowsOfUnwritten(), {cluster_.store().version(), true});
}

}  // namespace kstage
