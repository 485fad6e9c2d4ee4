#include "runtime/guarded_request.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_replace.h>

#include <utility>
#include <vector>

#include "patch/patch.h"
#include "runtime/no_op.h"
#include "schema/catalog.h"

namespace kstage {
namespace {

Value Operation(std::string_view op, std::string_view path, const Value& value) {
  return Value::Object({{"op", op}, {"path", path}, {"value", value}});
}

// A merge patch as JSON patch operations, which touch the same fields and no others.
void AppendAsOperations(const Value& patch, const Value& object, const std::string& path,
                        std::vector<Value>& operations) {
  for (const auto& [key, value] : patch.members()) {
    const std::string child = path + "/" + absl::StrReplaceAll(key, {{"~", "~0"}, {"/", "~1"}});
    if (value.is_object() && object[key].is_object()) {
      AppendAsOperations(value, object[key], child, operations);
    } else if (!value.is_null()) {
      const Value without_nulls = ApplyPatch(PatchType::kMerge, {}, value, nullptr).value_or(value);
      operations.push_back(Operation("add", child, without_nulls));
    } else if (object.has(key)) {
      operations.push_back(Value::Object({{"op", "remove"}, {"path", child}}));
    }
  }
}

Value GuardedOperations(const Write& write, std::span<const Value> operations) {
  std::vector<Value> guarded;
  if (!write.uid.is_null()) guarded.push_back(Operation("test", "/metadata/uid", write.uid));
  guarded.append_range(operations);
  if (!write.resource_version.is_null()) {
    guarded.push_back(Operation("add", "/metadata/resourceVersion", write.resource_version));
  }
  return Value::Array(guarded);
}

void SetPatch(const Write& write, const Value& current, Request& request) {
  request.verb = Request::Verb::kPatch;
  request.patch_type = write.patch_type;
  request.force = write.patch_type == PatchType::kApply;
  if (write.patch_type == PatchType::kJson) {
    request.body = GuardedOperations(write, write.body.items());
    return;
  }
  // The status of a custom resource ignores a wrong UID in a merge patch, but not a failed test.
  if (write.patch_type == PatchType::kMerge && write.subresource == "status" &&
      !write.uid.is_null() && write.resource_version.is_null() && !current.is_null() &&
      schema::Catalog::Builtin().Find(write.kind) == nullptr) {
    std::vector<Value> operations;
    AppendAsOperations(write.body, current, "", operations);
    request.patch_type = PatchType::kJson;
    request.body = GuardedOperations(write, operations);
    return;
  }
  absl::InlinedVector<Value::Member, 8> metadata;
  for (const auto& [key, value] : write.body["metadata"].members())
    metadata.emplace_back(key, value);
  const size_t given = metadata.size();
  if (!write.uid.is_null()) metadata.emplace_back("uid", write.uid);
  if (!write.resource_version.is_null())
    metadata.emplace_back("resourceVersion", write.resource_version);
  request.body =
      metadata.size() == given ? write.body : write.body.With("metadata", Value::Object(metadata));
}

// The test is of the list alone, so that other changes to a busy object cannot starve it.
void SetFinalizerPatch(const Write& write, const Value& current, Request& request) {
  constexpr std::string_view kPath = "/metadata/finalizers";
  const std::vector<Value> operations{Operation("test", kPath, current["metadata"]["finalizers"]),
                                      Operation("add", kPath, FinalizersAfter(write, current))};
  request.verb = Request::Verb::kPatch;
  request.patch_type = PatchType::kJson;
  request.body = GuardedOperations(write, operations);
}

}  // namespace

Request GuardedRequest(const Write& write, ResourcePtr resource, const Value& current) {
  Request request{.resource = std::move(resource),
                  .ns = std::string(write.key.ns.str()),
                  .name = std::string(write.key.name.str()),
                  .subresource = write.subresource,
                  .field_manager = write.field_manager,
                  .impersonate = write.impersonate};
  if (write.action == Write::Action::kCreate ||
      (write.action == Write::Action::kUpsert && current.is_null())) {
    request.verb = Request::Verb::kCreate;
    request.body = write.body.WithPath({"metadata", "name"}, write.key.name);
    if (write.subresource.empty()) request.name.clear();
  } else if (write.action == Write::Action::kDelete) {
    request.verb = Request::Verb::kDelete;
    request.body =
        write.uid.is_null() ? write.body : write.body.WithPath({"preconditions", "uid"}, write.uid);
  } else if (write.action == Write::Action::kFinalizers) {
    SetFinalizerPatch(write, current, request);
  } else {
    SetPatch(write, current, request);
  }
  return request;
}

}  // namespace kstage
