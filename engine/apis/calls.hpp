// What a traced driver call means, and its text. Every place that shows a call prints it here.
#pragma once

#include "apis/api.hpp"

#include <bufscope/facts.hpp>

#include <string>
#include <utility>
#include <vector>

namespace bufscope {

/// It may return long before its work runs, on a thread of the driver's or on the device.
bool queues_work(const DriverCall& call);
bool waits_for_work(const DriverCall& call);
/// It succeeded, and only timed, counted or released the work of other calls.
bool is_bookkeeping(const DriverCall& call);

/// "0x7f00" or "NULL".
std::string pointer_text(const void* pointer);
std::string to_text(const CallValue& value);
/// Its name, the names of its flags joined by |, or else the number.
std::string constant_text(std::uint64_t value, const Constants& constants);
/// The status, or the address of what the call made. Empty if the call has neither.
std::string to_text(const CallOutcome& outcome);
/// The call as a C expression.
std::string to_c(const DriverCall& call);
/// The calls as C statements with their outcomes in comments, and a last line if any were left out.
std::vector<std::string> call_lines(std::span<const DriverCall> calls, std::uint64_t left_out = 0);
/// Each argument's name and its value, with all the constants spelled out. An unknown function's have no names.
std::vector<std::pair<std::string, std::string>> explain_arguments(const DriverCall& call);

} // namespace bufscope
