#pragma once

#include <map>
#include <string>

#include "support/process.hpp"

namespace kzoo::judge {

// The name=value words of an "ok".
using Reply = std::map<std::string, std::string>;

// The judge's end of the conversation that harness/channel.cuh describes.
class Child {
 public:
  // `name` begins its error messages, as in "the baseline exited with code 1".
  Child(std::string name, const Command& command);

  // From now on the child runs submitted code, so its failures are Rejections and not errors.
  void blame_kernel() { blames_kernel_ = true; }

  void send(const std::string& request) { process_.send_line(request); }

  // The reply to the oldest unanswered request. Throws if it is "fail", or if none comes in time.
  Reply receive();

  Reply ask(const std::string& request);

  // A number in a reply, which must be finite and not negative.
  [[nodiscard]] double number(const Reply& reply, const std::string& name) const;

  [[noreturn]] void fail(const std::string& code, const std::string& what) const;

 private:
  std::string name_;
  Process process_;
  bool blames_kernel_ = false;
};

}  // namespace kzoo::judge
