#include "served/object_file.h"

#include <fcntl.h>
#include <sqlite3.h>

#include "net/unique_fd.h"

namespace kstage {
namespace {

// Raise it with any change that an older kstage would misread.
constexpr int kObjectFileFormat = 1;

constexpr std::string_view kTables = R"(
  CREATE TABLE objects (
    kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (kind, namespace, name));
  CREATE TABLE mark (version INTEGER NOT NULL, final INTEGER NOT NULL);
  INSERT INTO mark VALUES (0, 1);
)";

// The text must outlive the statement's next step.
void BindText(sqlite3_stmt* statement, int place, std::string_view text) {
  sqlite3_bind_text64(statement, place, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

}  // namespace

Result<std::unique_ptr<ObjectFile>> ObjectFile::Open(const std::string& path) {
  // SQLite would let others read a new file. It gives its log the mode of this one.
  if (!UniqueFd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) &&
      errno != EEXIST)
    return Fail("cannot create {}: {}", path, SystemMessage());
  std::unique_ptr<ObjectFile> file(new ObjectFile(path));
  KSTAGE_TRY(file->Connect());
  return file;
}

Result<> ObjectFile::Connect() {
  sqlite3* database = nullptr;
  const int code = sqlite3_open_v2(path_.c_str(), &database, SQLITE_OPEN_READWRITE, nullptr);
  database_ = {database, sqlite3_close};
  if (code != SQLITE_OK) return Failure();
  // That also keeps the log's index in memory. In a mapped file, a full disk would be a signal.
  KSTAGE_TRY(Execute("PRAGMA locking_mode = EXCLUSIVE"));
  KSTAGE_ASSIGN(const int64_t format, Number("PRAGMA user_version"));
  KSTAGE_ASSIGN(const int64_t tables, Number("SELECT count(*) FROM sqlite_schema"));
  const bool is_new = format == 0 && tables == 0;
  if (!is_new && format != kObjectFileFormat) {
    return Fail(
        "{} has format version {}, and this kstage reads version {}; use the kstage that made it",
        path_, format, kObjectFileFormat);
  }
  KSTAGE_TRY(Execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"));
  if (!is_new) return {};
  return Execute(
      fmt::format("BEGIN; {} PRAGMA user_version = {}; COMMIT", kTables, kObjectFileFormat));
}

Result<ObjectFile::Mark> ObjectFile::ReadMark() {
  KSTAGE_ASSIGN(const int64_t version, Number("SELECT version FROM mark"));
  KSTAGE_ASSIGN(const int64_t final, Number("SELECT final FROM mark"));
  return Mark{static_cast<uint64_t>(version), final != 0};
}

Result<> ObjectFile::ReadObjects(std::string_view first_kind,
                                 const std::function<Result<>(std::string_view)>& visit) {
  for (const char* sql :
       {"SELECT json FROM objects WHERE kind = ?", "SELECT json FROM objects WHERE kind != ?"}) {
    KSTAGE_ASSIGN(const Statement query, Prepare(sql));
    BindText(query.get(), 1, first_kind);
    while (true) {
      KSTAGE_ASSIGN(const bool found, Step(query));
      if (!found) break;
      const auto* json = reinterpret_cast<const char*>(sqlite3_column_text(query.get(), 0));
      const Result<> taken =
          visit({json, static_cast<size_t>(sqlite3_column_bytes(query.get(), 0))});
      if (!taken) return Fail("{} is damaged: {}", path_, taken.error().message);
    }
  }
  return {};
}

Result<> ObjectFile::Write(std::span<const Row> rows, Mark mark) {
  KSTAGE_TRY(Execute("BEGIN"));
  Result<> written = WriteRows(rows).and_then([&] {
    return Execute(fmt::format("UPDATE mark SET version = {}, final = {:d}; COMMIT", mark.version,
                               mark.final));
  });
  // Some failures roll back by themselves.
  if (sqlite3_get_autocommit(database_.get()) == 0) std::ignore = Execute("ROLLBACK");
  return written;
}

Result<> ObjectFile::WriteRows(std::span<const Row> rows) {
  KSTAGE_ASSIGN(const Statement put, Prepare("INSERT INTO objects VALUES (?, ?, ?, ?) ON CONFLICT "
                                             "DO UPDATE SET json = excluded.json"));
  KSTAGE_ASSIGN(const Statement remove,
                Prepare("DELETE FROM objects WHERE kind = ? AND namespace = ? AND name = ?"));
  for (const Row& row : rows) {
    const Statement& statement = row.json.empty() ? remove : put;
    BindText(statement.get(), 1, row.kind);
    BindText(statement.get(), 2, row.ns);
    BindText(statement.get(), 3, row.name);
    if (!row.json.empty()) BindText(statement.get(), 4, row.json);
    KSTAGE_TRY(Step(statement));
    sqlite3_reset(statement.get());
  }
  return {};
}

Result<> ObjectFile::Execute(const std::string& sql) {
  if (sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    return Failure();
  return {};
}

Result<ObjectFile::Statement> ObjectFile::Prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr) != SQLITE_OK)
    return Failure();
  return Statement(statement, sqlite3_finalize);
}

Result<bool> ObjectFile::Step(const Statement& statement) {
  const int code = sqlite3_step(statement.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) return Failure();
  return code == SQLITE_ROW;
}

Result<int64_t> ObjectFile::Number(const char* sql) {
  KSTAGE_ASSIGN(const Statement query, Prepare(sql));
  KSTAGE_ASSIGN(const bool found, Step(query));
  if (!found) return Fail("{} is damaged: it lacks a row", path_);
  return sqlite3_column_int64(query.get(), 0);
}

std::unexpected<Error> ObjectFile::Failure() const {
  sqlite3* database = database_.get();
  int cause = 0;
  if (sqlite3_errcode(database) == SQLITE_IOERR) cause = sqlite3_system_errno(database);
  return Fail("{}: {}", path_, cause != 0 ? SystemMessage(cause) : sqlite3_errmsg(database));
}

}  // namespace kstage
