#include "endpoint/endpoint.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "endpoint/late_answer.h"
#include "endpoint/metrics_api.h"
#include "endpoint/rule_kinds.h"
#include "endpoint/scrape.h"
#include "endpoint/streams.h"
#include "kubelet/kubelet.h"
#include "value/json.h"

namespace kstage::endpoint {
namespace {

bool StartsWithAny(std::string_view path, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view p) { return path.starts_with(p); });
}

HttpResponse Say(int status, std::string_view message) {
  return HttpResponse::Text(status, fmt::format("{}\n", message));
}

bool HasRulesThatUseHost(const Options& options) {
  const auto uses_host = [](std::string_view kind) { return FindRuleKind(kind)->uses_host(); };
  return std::ranges::any_of(options.live_kinds, uses_host, &KindRef::kind) ||
         std::ranges::any_of(options.rules, uses_host,
                             [](const Value& rule) { return rule["kind"].str(); });
}

std::optional<HttpResponse> StreamRefusal(const Options& options) {
  const Value& settings = options.settings;
  if (settings["enableDebuggingHandlers"] == false) {
    return HttpResponse::Text(405, "enableDebuggingHandlers is off");
  }
  if (options.on_loopback || !settings["clientCAFile"].str().empty() ||
      settings["allowUnauthenticatedStreams"].boolean() || !HasRulesThatUseHost(options)) {
    return std::nullopt;
  }
  const std::string reason =
      "logs, exec, attach and port-forward are refused, as anyone who reaches kstage's port could "
      "use its host; give --client-ca-file, a --server-address on loopback, or "
      "--allow-unauthenticated-streams";
  Log(LogLevel::kWarning, "{}", reason);
  return HttpResponse::Text(403, reason);
}

// Any web page can open a WebSocket to loopback. Some client libraries name an origin as well, but
// the API server then adds a header that no page can.
bool MayBeFromWebPage(const HttpHeaders& headers) {
  return !FindHeader(headers, "origin").empty() && FindHeader(headers, "x-forwarded-for").empty();
}

}  // namespace

bool IsStreamPath(std::string_view path) {
  return StartsWithAny(path, {"/containerLogs/", "/exec/", "/attach/", "/portForward/"});
}

Endpoint::Endpoint(EventLoop& loop, Runtime& runtime, kubelet::Kubelet& kubelet, Options options)
    : loop_(loop),
      runtime_(runtime),
      kubelet_(kubelet),
      options_(std::move(options)),
      refusal_(StreamRefusal(options_)),
      rules_(runtime.cache(), options_.rules, options_.live_kinds) {
  if (!Metrics().empty() && !kubelet.options().no_nodes) meter();
}

HttpReply Endpoint::Serve(const ServerRequest& request) {
  const Result<RequestTarget> target = RequestTarget::Parse(request.target);
  if (!target) return Say(400, target.error().message);
  if (kubelet_.options().no_nodes) return Say(404, "not found");
  if (IsStreamPath(request.path())) return ServeStream(request, *target);
  HttpResponse response = ServeData(request, *target);
  if (response.status != 503 || !Syncing()) return response;
  // The first request for metrics is what starts the lists that they need.
  return AnswerWhen(
      loop_,
      [this] {
        if (!Metrics().empty()) meter();
        return !Syncing();
      },
      [this, request, target = *target] { return ServeData(request, target); });
}

HttpResponse Endpoint::ServeData(const ServerRequest& request, const RequestTarget& target) {
  const std::string_view path = request.path();
  if (IsMetricsApi(target)) return ServeMetricsApi(request, target, meter());
  if (rules_.syncing()) return Say(503, "the rules are not listed yet");
  if (path == "/discovery/prometheus") return ServeDiscovery(request);
  if (StartsWithAny(path, {"/run/", "/runningpods/", "/logs/", "/debug/pprof/"})) {
    return Say(405, "kstage does not serve this");
  }
  return ServeMetric(path);
}

HttpReply Endpoint::ServeStream(const ServerRequest& request, const RequestTarget& target) {
  if (rules_.syncing()) return Say(503, "the rules are not listed yet");
  if (refusal_) return *refusal_;
  if (request.method != "GET" && request.method != "POST") return Say(405, "use GET or POST");
  if (!request.client && MayBeFromWebPage(request.headers)) {
    return Say(403, "a browser needs a client certificate");
  }
  Result<HttpReply> session = OpenStream(request, target);
  if (!session) return HttpResponse::Text(400, session.error().message);
  return *std::move(session);
}

// The path is ROUTE/NAMESPACE/POD, perhaps the pod's UID, and except for ports the container.
Result<HttpReply> Endpoint::OpenStream(const ServerRequest& request, const RequestTarget& target) {
  const std::vector<std::string>& path = target.segments;
  const bool for_ports = path[0] == "portForward";
  const size_t least = for_ports ? 3 : 4;
  if (path.size() < least || path.size() > least + 1) {
    return Fail("the path must be /{}/NAMESPACE/POD{}", path[0], for_ports ? "" : "/CONTAINER");
  }
  const ObjectKey pod(path[1], path[2]);
  const StreamRequest stream{loop_, request.headers, target};
  if (for_ports) {
    return ServePortForward(
        stream, [this, pod](uint16_t port) { return ItemFor("PortForward", pod, port); });
  }
  const auto serve = [&](std::string_view kind, const auto& route) -> Result<HttpReply> {
    return ItemFor(kind, pod, path.back()).and_then(std::bind_front(route, stream));
  };
  if (path[0] == "exec") return serve("Exec", &ServeExec);
  return path[0] == "attach" ? serve("Attach", &ServeAttach) : serve("Logs", &ServeLogs);
}

Result<Value> Endpoint::ItemFor(std::string_view kind, const ObjectKey& pod,
                                const Value& subject) const {
  Value item = rules_.ItemFor(kind, pod, subject);
  if (!item.is_null()) return item;
  const bool live = std::ranges::any_of(options_.live_kinds,
                                        [&](const KindRef& k) { return k.kind.ends_with(kind); });
  return Fail("pod {} is simulated, and kstage has no {} or Cluster{} rule for its {} {}{}",
              pod.ToString(), kind, kind, subject.is_int() ? "port" : "container", ToJson(subject),
              live ? "" : "; give one with -c, or with --enable-crds and --trust-cluster-rules");
}

HttpResponse Endpoint::ServeMetric(std::string_view path) {
  for (const Metric& metric : Metrics()) {
    const std::optional<std::string> name = metric.NodeOf(path);
    if (!name) continue;
    if (const Result<> ready = meter().Refresh(); !ready) return Say(503, ready.error().message);
    const Value& node = meter().Node(*name);
    Scraped scraped = node.is_null() ? Scraped() : Scrape(metric, node, meter());
    if (!scraped.errors.empty() && loop_.Now() >= next_log_) {
      next_log_ = loop_.Now() + 1min;
      Log(LogLevel::kWarning, "Metric {:?} leaves out {}", metric.name,
          fmt::join(scraped.errors, "; "));
    }
    return HttpResponse::Text(200, std::move(scraped.text),
                              "text/plain; version=0.0.4; charset=utf-8");
  }
  return Say(404, "not found");
}

HttpResponse Endpoint::ServeDiscovery(const ServerRequest& request) {
  std::vector<Value> groups;
  const auto add = [&](const Metric& metric, std::string_view node) {
    groups.push_back(Value::Object(
        {{"targets", Value::Array({FindHeader(request.headers, "host")})},
         {"labels", Value::Object({{"metrics_name", metric.name},
                                   {"__scheme__", request.over_tls ? "https" : "http"},
                                   {"__metrics_path__", metric.PathFor(node)}})}}));
  };
  for (const Metric& metric : Metrics()) {
    if (!metric.for_each_node()) {
      add(metric, "");
      continue;
    }
    if (const Result<> ready = meter().Refresh(); !ready) return Say(503, ready.error().message);
    for (const Value& node : meter().Nodes()) add(metric, ObjectView(node).name());
  }
  return HttpResponse::Text(200, ToJson(Value::Array(groups)), "application/json");
}

const std::vector<Metric>& Endpoint::Metrics() {
  std::vector<Value> sources = rules_.OfKind("Metric");
  if (sources == metric_sources_) return metrics_;
  metric_sources_ = std::move(sources);
  metrics_.clear();
  for (const Value& source : metric_sources_) {
    const Document document(source);
    Diagnostics already_reported;
    metrics_.push_back(Metric::Compile(Cursor(document, already_reported)));
  }
  return metrics_;
}

Meter& Endpoint::meter() {
  return meter_ ? *meter_ : meter_.emplace(runtime_, kubelet_, options_.usage);
}

}  // namespace kstage::endpoint
