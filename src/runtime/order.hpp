#pragma once

#include <variant>

#include "runtime/residency.hpp"
#include "runtime/transfers.hpp"

namespace clarify {

/// Bytes that a command uses, as they lie in the object that owns them.
struct Access {
  enum class Kind : uint8_t { Read, Overwrite, Change };

  Access(const Place& place, const Size3& region, Kind kind);
  /// Of the whole object.
  Access(const std::shared_ptr<Memory>& memory, Kind kind);

  std::shared_ptr<Memory> root;
  Ranges ranges;
  Kind kind;
};

/// A command as data, so that another driver can run it. Only a context with such a driver's device has these.
struct Order {
  struct Copy {
    Place to;
    Place from;
    Size3 region;
  };
  struct Fill {
    Place to;
    Size3 region;
    std::string pattern;
    std::string colour;  ///< For an image: what the application gave.
  };
  struct Run {
    std::shared_ptr<Executable> executable;
    Launch launch;
  };
  struct Migrate {};

  /// Gives an object's replica on the device that runs the command, or null for the host.
  using Locator = std::function<Replica*(Memory& root)>;
  void fetch(const Locator& replicaOf) const;
  void noteWrites(const Locator& replicaOf) const;

  std::vector<Access> accesses;
  /// Without one, only the host can run the command.
  std::variant<std::monostate, Copy, Fill, Run, Migrate> action;
};

std::vector<Access> accessesOf(const Launch& launch);

}  // namespace clarify
