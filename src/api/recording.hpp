#pragma once

#include "api/submission.hpp"

namespace clarify::api {

/// Validates what all clCommand* calls have in common. The commit that it gives still lacks its operation.
RecordCommand checkRecording(cl_command_buffer_khr handle, cl_command_queue queue, const cl_properties* properties,
                             cl_uint waitCount, const cl_sync_point_khr* waitList, cl_sync_point_khr* syncPoint,
                             const cl_mutable_command_khr* mutableHandle);

/// The queue for which a command is recorded.
cl_command_queue queueOf(const RecordCommand& commit);

/// The first half of a clCommand* call, made from that of its direct form. The two have the same parameters of their
/// own, so the direct form validates those, for the command buffer's queue, and its operation is recorded.
template <auto kDirect>
constexpr auto kRecorded =
    [](cl_command_buffer_khr buffer, cl_command_queue queue, const cl_properties* properties, auto... rest) {
      constexpr size_t kOwn = sizeof...(rest) - 4;
      const std::tuple arguments(rest...);
      RecordCommand commit =
          checkRecording(buffer, queue, properties, std::get<kOwn>(arguments), std::get<kOwn + 1>(arguments),
                         std::get<kOwn + 2>(arguments), std::get<kOwn + 3>(arguments));
      commit.operation = [&]<size_t... kIndices>(std::index_sequence<kIndices...>) {
        return kDirect(queueOf(commit), std::get<kIndices>(arguments)..., 0, nullptr, nullptr).operation;
      }(std::make_index_sequence<kOwn>());
      return commit;
    };

}  // namespace clarify::api
