#pragma once

#include <optional>
#include <string>
#include <vector>

// How to learn from the usual test runners which test is running. None of them has to be configured for it.

namespace clarify {

/// Empty outside a test, and in one that has itself started `clarify`.
std::string currentPytestTest();

/// The test whose body has this demangled name, or nothing.
std::string googleTestOf(std::string_view function);

/// CTest does not tell a test its name, but its log has each test's name and command.
struct CTestClue {
  std::string log;
  std::string command;  ///< As the log writes it.
};
/// Looks for CTest among the ancestors of this process.
std::optional<CTestClue> findCTestClue();

/// The tests of a CTest run that has ended.
class CTestLog {
 public:
  explicit CTestLog(const std::string& path);
  /// Several tests may have the same command.
  std::vector<std::string> testsOf(const std::string& command) const;

 private:
  std::vector<std::pair<std::string, std::string>> commandsAndNames_;
};

}  // namespace clarify
