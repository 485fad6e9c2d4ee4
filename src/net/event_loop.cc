#include "net/event_loop.h"

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <ctime>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/timer_queue.h"

namespace kstage {
namespace {

namespace asio = boost::asio;

constexpr int kTasksPerTurn = 1024;
// Slow tasks must not keep sockets and timers waiting.
constexpr Duration kLongestTurn = 20ms;
constexpr Duration kLongestSleep = 100ms;

// The wall clock, as a steady one plus the steps by which it has been set.
class SteppedClock {
 public:
  explicit SteppedClock(std::function<Time()> wall)
      : wall_(std::move(wall)), boot_(wall_() - Uptime()) {}

  Time Steady() const { return boot_ + Uptime(); }
  Duration steps() const { return steps_; }

  void NoticeSteps() {
    constexpr Duration kSmallestStep = 1ms;
    // The steady clock is read on both sides, so that being preempted here is not taken for a step.
    const Time earliest = Steady();
    const Time wall = wall_() - steps_;
    const Duration step = wall - std::clamp(wall, earliest, Steady());
    if (std::chrono::abs(step) >= kSmallestStep) steps_ += step;
  }

 private:
  // Unlike steady_clock, it counts the time that the machine is suspended, in which Leases expire.
  static Duration Uptime() {
    timespec uptime{};
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return uptime.tv_sec * 1s + uptime.tv_nsec * 1ns;
  }

  std::function<Time()> wall_;
  Time boot_;
  Duration steps_{};
};

// How other threads reach the loop, for as long as it exists.
struct Mailbox {
  std::mutex mutex;
  asio::io_context* io = nullptr;
};

struct SignalHandler {
  SignalHandler(asio::io_context& io, int signal, std::function<void()> handler)
      : signals(io, signal), handler(std::move(handler)) {}

  asio::signal_set signals;
  std::function<void()> handler;

  void Arm() {
    signals.async_wait([this](const boost::system::error_code& error, int) {
      if (error) return;
      Arm();
      handler();
    });
  }
};

// An exception that left a thread would end the process.
Result<std::string> Attempt(std::move_only_function<Result<std::string>()>& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return Fail("{}", error.what());
  }
}

}  // namespace

struct EventLoop::State {
  explicit State(std::function<Time()> wall_clock) : clock(std::move(wall_clock)) {}

  SteppedClock clock;
  asio::io_context io{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_waiting{io.get_executor()};
  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  std::list<SignalHandler> signal_handlers;
  TimerQueue timers;  // On the steady clock.
  std::deque<Task> urgent;
  std::deque<Task> ready;
  std::vector<Task> end_of_turn;
  std::map<uint64_t, std::move_only_function<void(Result<std::string>)>> awaiting_work;
  uint64_t last_work = 0;
  Duration linger{};
};

EventLoop::EventLoop(std::function<Time()> wall_clock)
    : state_(std::make_unique<State>(std::move(wall_clock))) {
  state_->mailbox->io = &state_->io;
  std::signal(SIGPIPE, SIG_IGN);
}

EventLoop::~EventLoop() {
  {
    const std::scoped_lock lock(state_->mailbox->mutex);
    state_->mailbox->io = nullptr;
  }
  // A task may own things that use the loop when they are destroyed.
  std::exchange(state_->awaiting_work, {});
  std::exchange(state_->end_of_turn, {});
  std::exchange(state_->ready, {});
  std::exchange(state_->urgent, {});
  while (state_->timers.next()) state_->timers.Pop();
}

Time EventLoop::Now() const { return state_->clock.Steady() + clock_steps(); }

Duration EventLoop::clock_steps() const { return state_->clock.steps(); }

void EventLoop::Post(Task task) { state_->ready.push_back(std::move(task)); }

void EventLoop::PostUrgent(Task task) { state_->urgent.push_back(std::move(task)); }

TimerId EventLoop::Schedule(Time when, Task task) {
  return state_->timers.Add(SaturatingAdd(when, -clock_steps()), std::move(task));
}

void EventLoop::Cancel(TimerId timer) { state_->timers.Remove(timer); }

void EventLoop::AtEndOfTurn(Task task) { state_->end_of_turn.push_back(std::move(task)); }

void EventLoop::Linger(Duration duration) { state_->linger = duration; }

void EventLoop::RunTurn() {
  State& state = *state_;
  state.clock.NoticeSteps();
  const Time now = state.clock.Steady();
  for (int n = 0; n < kTasksPerTurn && state.timers.next().value_or(Time::max()) <= now; ++n) {
    state.timers.Pop()();
  }
  for (std::deque<Task>* queue : {&state.urgent, &state.ready}) {
    const Time start = state.clock.Steady();
    for (int n = 0; n < kTasksPerTurn && !queue->empty(); ++n) {
      Task task = std::move(queue->front());
      queue->pop_front();
      task();
      if (state.clock.Steady() - start > kLongestTurn) break;
    }
  }
  for (Task& task : std::exchange(state.end_of_turn, {})) task();
}

bool EventLoop::RunUntil(const std::function<bool()>& done, Time deadline) {
  State& state = *state_;
  deadline = SaturatingAdd(deadline, -clock_steps());
  while (true) {
    RunTurn();
    if (done()) return true;
    const Time now = state.clock.Steady();
    if (now >= deadline) return false;
    const Time wake =
        std::min({deadline, state.timers.next().value_or(deadline), now + kLongestSleep});
    if (wake <= now || !state.urgent.empty() || !state.ready.empty() ||
        !state.end_of_turn.empty()) {
      state.io.poll();
    } else if (state.linger > 0s) {
      std::this_thread::sleep_for(std::min(std::exchange(state.linger, {}), wake - now));
      state.io.poll();
    } else {
      state.io.run_one_for(wake - now);
    }
  }
}

void EventLoop::OnSignal(int signal, std::function<void()> handler) {
  state_->signal_handlers.emplace_back(state_->io, signal, std::move(handler)).Arm();
}

void EventLoop::RunBlocking(std::move_only_function<Result<std::string>()> work,
                            std::move_only_function<void(Result<std::string>)> done) {
  const uint64_t id = ++state_->last_work;
  state_->awaiting_work.emplace(id, std::move(done));
  std::thread([state = state_.get(), mailbox = state_->mailbox, id,
               work = std::move(work)]() mutable {
    Result<std::string> result = Attempt(work);
    const std::scoped_lock lock(mailbox->mutex);
    if (mailbox->io == nullptr) return;
    asio::post(*mailbox->io, [state, id, result = std::move(result)]() mutable {
      state->awaiting_work.extract(id).mapped()(std::move(result));
    });
  }).detach();
}

struct Descriptor::State {
  asio::posix::stream_descriptor descriptor;
  Lifetime lifetime;

  void Wait(asio::posix::descriptor_base::wait_type readiness, Task task) {
    descriptor.async_wait(
        readiness, lifetime.Guard([task = std::move(task)](
                                      const boost::system::error_code&) mutable { task(); }));
  }
};

Descriptor::Descriptor(EventLoop& loop, UniqueFd fd)
    : state_(
          std::make_unique<State>(asio::posix::stream_descriptor(loop.state_->io, fd.Release()))) {}

Descriptor::~Descriptor() = default;

int Descriptor::fd() const { return state_->descriptor.native_handle(); }

void Descriptor::WhenReadable(Task task) {
  state_->Wait(asio::posix::descriptor_base::wait_read, std::move(task));
}

void Descriptor::WhenWritable(Task task) {
  state_->Wait(asio::posix::descriptor_base::wait_write, std::move(task));
}

}  // namespace kstage
