#include "report/inbox.hpp"

#include <cstdlib>
#include <system_error>

#include "report/json.hpp"
#include "report/report_file.hpp"
#include "support/text.hpp"

namespace clarify {

bool deliverToInbox(const Report& report, bool isStrict) {
  const char* path = std::getenv("CLARIFY_INBOX");
  if (!path || *path == '\0') return false;
  try {
    appendToReportFile(path, toLine({{"text", toText(report)},
                                     {"rule", infoOf(report.rule).name},
                                     {"fails", report.isError() || isStrict},
                                     {"test", report.site ? report.site->test : ""}}));
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

bool isOfSuppressedRule(const Report& report) {
  const char* rules = std::getenv("CLARIFY_SUPPRESS_RULES");
  return rules && std::ranges::count(split(rules, ','), infoOf(report.rule).name) != 0;
}

}  // namespace clarify
