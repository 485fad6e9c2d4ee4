#include "controllers/pod_probe_marker/cri_messages.h"

#include <cstdint>
#include <vector>

#include "base/protobuf_wire.h"

namespace kstage::probes::cri {
namespace {

std::string Field(int tag, std::string_view bytes) {
  std::string field;
  wire::AppendBytes(tag, bytes, field);
  return field;
}

// The fields of one message. It borrows from the bytes. An absent field reads as zero or empty.
class Message {
 public:
  using Member = wire::Field;

  static Result<Message> Parse(std::string_view bytes) {
    Message message;
    wire::Reader reader(bytes);
    while (const std::optional<Member> member = reader.Next()) message.members_.push_back(*member);
    if (reader.failed()) return Fail("the runtime's answer is not protobuf");
    return message;
  }

  const std::vector<Member>& members() const { return members_; }
  Member operator[](uint64_t tag) const {
    Member last;
    for (const Member& member : members_) {
      if (member.tag == tag) last = member;
    }
    return last;
  }

 private:
  std::vector<Member> members_;
};

}  // namespace

std::string ListContainersRequest(std::string_view pod_uid) {
  constexpr int kFilter = 1, kLabelSelector = 4, kKey = 1, kValue = 2;
  return Field(kFilter, Field(kLabelSelector,
                              Field(kKey, "io.kubernetes.pod.uid") + Field(kValue, pod_uid)));
}

Result<std::string> NewestContainer(std::string_view response, std::string_view name) {
  constexpr int kContainers = 1, kId = 1, kMetadata = 3, kName = 1, kCreatedAt = 7;
  KSTAGE_ASSIGN(const Message list, Message::Parse(response));
  std::string id;
  uint64_t newest = 0;
  for (const Message::Member& member : list.members()) {
    if (member.tag != kContainers) continue;
    KSTAGE_ASSIGN(const Message container, Message::Parse(member.bytes));
    KSTAGE_ASSIGN(const Message metadata, Message::Parse(container[kMetadata].bytes));
    if (metadata[kName].bytes != name || container[kCreatedAt].number < newest) continue;
    newest = container[kCreatedAt].number;
    id = container[kId].bytes;
  }
  return id;
}

std::string ContainerStatusRequest(std::string_view id) { return Field(1, id); }

Result<Container> ContainerFrom(std::string_view response) {
  constexpr int kStatus = 1, kId = 1, kState = 3, kStartedAt = 5, kRunning = 1;
  KSTAGE_ASSIGN(const Message whole, Message::Parse(response));
  KSTAGE_ASSIGN(const Message status, Message::Parse(whole[kStatus].bytes));
  return Container{.id = std::string(status[kId].bytes),
                   .running = status[kState].number == kRunning,
                   .started = Time(Duration(status[kStartedAt].number))};
}

std::string ExecSyncRequest(std::string_view id, std::span<const Value> command, Duration timeout) {
  constexpr int kId = 1, kCommand = 2, kTimeout = 3;
  std::string request = Field(kId, id);
  for (const Value& word : command) request += Field(kCommand, word.str());
  wire::AppendNumber(kTimeout, timeout / 1s, request);
  return request;
}

Result<Outcome> OutcomeFrom(std::string_view response) {
  constexpr int kStdout = 1, kStderr = 2, kExitCode = 3;
  KSTAGE_ASSIGN(const Message result, Message::Parse(response));
  const bool succeeded = result[kExitCode].number == 0;
  return Outcome{succeeded, std::string(result[succeeded ? kStdout : kStderr].bytes)};
}

}  // namespace kstage::probes::cri
