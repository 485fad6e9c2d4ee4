#include "apiserver/pod_streams.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "kube/pod.h"
#include "net/url.h"

namespace kstage::apiserver {
namespace {

ApiResult<std::string> ContainerOf(const PodView& pod, std::string_view given) {
  const PodSpecView spec = pod.pod_spec();
  std::vector<std::string_view> names;
  for (const Value* list :
       {&spec.init_containers(), &spec.containers(), &pod.spec()["ephemeralContainers"]}) {
    for (const Value& container : list->items())
      names.push_back(ContainerView(container).name().str());
  }
  if (given.empty() && spec.containers().size() == 1)
    return std::string(ContainerView(spec.containers().at(0)).name().str());
  if (std::ranges::contains(names, given)) return std::string(given);
  if (!given.empty())
    return embedded::BadRequest(
        fmt::format("container {} is not valid for pod {}", given, pod.name()));
  return embedded::BadRequest(
      fmt::format("a container name must be specified for pod {}, choose one of: [{}]", pod.name(),
                  fmt::join(names, " ")));
}

ApiResult<std::string> KubeletTarget(const RequestInfo& info, const PodView& pod) {
  constexpr std::pair<std::string_view, std::string_view> kChannels[] = {
      {"stdin", "input"}, {"stdout", "output"}, {"stderr", "error"}, {"tty", "tty"}};
  std::string target = fmt::format("/portForward/{}/{}?", pod.ns(), pod.name());
  if (info.subresource != "portforward") {
    KSTAGE_ASSIGN(const std::string container, ContainerOf(pod, info.target.First("container")));
    target =
        fmt::format("/{}/{}/{}/{}?", info.subresource == "log" ? "containerLogs" : info.subresource,
                    pod.ns(), pod.name(), container);
  }
  for (const auto& [ours, theirs] : kChannels) {
    if (info.flag(ours)) target += fmt::format("{}=1&", theirs);
  }
  for (const auto& [name, value] : info.target.query) {
    AppendPercentEncoded(name == "ports" ? "port" : name, target);
    target += '=';
    AppendPercentEncoded(value, target);
    target += '&';
  }
  target.pop_back();
  return target;
}

}  // namespace

bool IsPodStream(const RequestInfo& info) {
  const std::string& part = info.subresource;
  return info.api_version == "v1" && info.resource == "pods" &&
         (part == "log" || part == "exec" || part == "attach" || part == "portforward");
}

ApiResult<HttpReply> ServePodStream(Context& context, const Inquiry& inquiry,
                                    const Neighbours& neighbours) {
  const RequestInfo& info = inquiry.info;
  const bool reads_log = info.subresource == "log";
  if (info.verb != "get" && (reads_log || info.verb != "create")) return WrongMethod();
  const Value object = context.store.TableOf("", "Pod").Find({info.ns, info.name}).object;
  const PodView pod(object);
  if (!pod.exists()) return embedded::NotFound({.plural = "pods"}, info.name);
  ServerRequest request = inquiry.http;
  KSTAGE_ASSIGN(request.target, KubeletTarget(info, pod));
  if (!pod.bound() && reads_log) return HttpResponse{.status = 204};
  if (!pod.bound())
    return embedded::BadRequest(fmt::format("pod {} does not have a host assigned", info.name));
  if (!neighbours.kubelet)
    return embedded::Refuse(503, "ServiceUnavailable", "this cluster has no kubelet");
  request.headers.emplace_back("x-forwarded-for", "127.0.0.1");
  HttpReply reply = neighbours.kubelet(request);
  const auto* refusal = std::get_if<HttpResponse>(&reply);
  if (refusal == nullptr || refusal->ok()) return reply;
  return embedded::Refuse(refusal->status, refusal->status == 400 ? "BadRequest" : "",
                          std::string(absl::StripAsciiWhitespace(refusal->body)));
}

}  // namespace kstage::apiserver
