#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <system_error>

#include "cli/commands.hpp"

namespace clarify::cli {

int runCommand(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());
  const int error = errno;
  std::cerr << "clarify: cannot run '" << command.front() << "': " << std::generic_category().message(error) << '\n';
  // As a shell would.
  return error == ENOENT ? 127 : 126;
}

}  // namespace clarify::cli
