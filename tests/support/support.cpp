#include "support/support.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace bufscope::test {

std::vector<std::string> device_ids() {
    const char* chosen = std::getenv("BUFSCOPE_TEST_DEVICES");
    if (chosen != nullptr) {
        return *chosen == '\0' ? std::vector<std::string>{} : split(chosen, ',');
    }
    std::vector<std::string> ids(catalog().devices.size());
    std::ranges::transform(catalog().devices, ids.begin(), &DeviceInfo::id);
    return ids;
}

std::filesystem::path test_file(const std::string& name) {
    const char* folder = std::getenv("BUFSCOPE_TEST_FILES");
    return std::filesystem::path(folder != nullptr ? folder : BUFSCOPE_TEST_FILES) / name;
}

std::string code_of(const std::function<void()>& work) {
    try {
        work();
        return "none";
    } catch (const Error& error) {
        return std::string(to_string(error.code()));
    }
}

Result OnDevice::attempt(const std::string& line) {
    return interpreter.run(parse_command(line).value());
}

Result OnDevice::run(const std::string& lines) {
    Result last;
    for (const std::string& line : split(lines, '\n')) {
        if (const std::optional<Command> command = parse_command(line)) {
            last = interpreter.run(*command);
            if (!last.ok()) {
                throw std::runtime_error(std::string(trim(line)) + ": " + last.error->message);
            }
        }
    }
    return last;
}

std::string device_test_name(const testing::TestParamInfo<std::string>& parameter) {
    std::string name = parameter.param;
    std::ranges::replace_if(name, [](char c) { return c == ':' || c == '.'; }, '_');
    return name;
}

} // namespace bufscope::test
