#pragma once

#include <csignal>

namespace kzoo {

// Holds back SIGINT and SIGTERM, so that one thread can wait for them. Construct it before any
// other thread starts, since threads inherit the mask.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  void wait() const {
    int received = 0;
    sigwait(&signals_, &received);
  }

 private:
  sigset_t signals_{};
};

}  // namespace kzoo
