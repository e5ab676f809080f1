#include "shell/welcome/model/tour.hpp"

#include "session/model/vocabulary.hpp"

namespace bufscope::ui {

std::vector<Command> five_operations(const Inventory& inventory) {
    const std::string a = unused_name(inventory).toStdString();
    const std::string m = unused_name(inventory, "mapped").toStdString();
    return {
        {"alloc", {a, "i32", "24"}},
        {"write", {a, "1", "2", "3", "4", "5", "6", "7", "8"}},
        {"fill", {a + "[8:12]", "7", "-1"}},
        {"map", {m, a + "[4:8]", "rw"}},
        {"write", {m, "50", "60", "70", "80"}},
        {"unmap", {m}},
        {"read", {a + "[:8]"}},
        {"copy", {a + "[:8]", a + "[12:20]"}},
    };
}

} // namespace bufscope::ui
