#pragma once

#include "checker/findings.hpp"
#include "checker/journal_writer.hpp"
#include "checker/object_table.hpp"

namespace clarify::checker {

/// Keeps the uninitialised bits and the taints of values while they lie in memory, and knows where each taint began.
class ValueTracker {
 public:
  /// Some values in transit: their uninitialised bits, and a taint for each element of `elementBytes`.
  struct States {
    std::byte* bits;
    Taint* taints;
    size_t elementBytes;
  };
  struct Place {
    const KernelAccess& access;
    TrackedObject& object;
    std::byte* address;
  };

  ValueTracker(const LaunchContext& context, Findings& findings, JournalWriter& journal)
      : context_(context), findings_(findings), journal_(journal) {}

  void beginGroup(uint64_t group) { group_ = group; }
  /// Makes a private variable uninitialised.
  void declare(uint32_t site, const TrackedObject& variable, std::byte* address);
  /// An operation has made a bad number from these operands.
  void noteBadNumber(const Occurrence& where, const std::array<uint64_t, 3>& operands);

  /// For global memory, `isUnwritten` says whether the journal has found any of the bytes so.
  void load(const Place& place, bool isUnwritten, const States& states);
  /// Reports what must not reach global memory. `value` may be null.
  void store(const Place& place, const States& states, const std::byte* value);
  /// `value` is the element that is stored, if that is known.
  void use(const Occurrence& where, Taint taint, std::span<const std::byte> value = {}) {
    use(ValueUse{where, context_.tables.sites[where.site].kind}, taint, value);
  }
  void useAsAddress(const Occurrence& where, Taint taint) { use(ValueUse{where, SiteKind::Address}, taint, {}); }

  /// Tells the shadows where their unwritten bytes came from.
  void commit();

 private:
  /// The shadow of private or local memory.
  struct Cells {
    std::byte* bits;
    Taint* taints;  ///< One for each word.
  };
  struct LocalCells {
    uint64_t group = UINT64_MAX;
    std::vector<std::byte> bits;
    std::vector<Taint> taints;
  };

  void use(const ValueUse& where, Taint taint, std::span<const std::byte> value);
  std::optional<Cells> cellsOf(const Place& place);
  Taint taintOfRead(const Place& place, size_t offsetInAccess);
  UnwrittenSource sourceOf(Taint taint) const;
  std::string partOfVariable(uint32_t site, uint64_t offset) const;
  void storeGlobal(const Place& place, const States& states, const std::byte* value);

  const LaunchContext& context_;
  Findings& findings_;
  JournalWriter& journal_;
  uint64_t group_ = 0;
  std::vector<LocalCells> locals_;                       ///< By the object's number.
  std::map<uint32_t, const CheckedVariable*> declared_;  ///< By site.
  /// Taints name these as sites after the real ones. Each is the latest read of unwritten bytes of an object at a site.
  std::vector<KernelAccess> reads_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> readIndices_;
  std::unordered_map<uint32_t, BadNumber> badNumbers_;  ///< The latest at each site.
  std::map<std::shared_ptr<Shadow>, std::map<uint32_t, Inheritance>> inheritances_;
};

}  // namespace clarify::checker
