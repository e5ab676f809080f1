// Questions about LLVM's values and types.
#pragma once

#include "emulator/llvm.hpp"

#include <memory>
#include <optional>

namespace bufscope::emulator {

/// The LLVM of the Clang that was found. Throws `unsupported` if there is none.
const ir::Api& llvm();

namespace ir {

/// One number or pointer in a value. Vectors, arrays and structs have several.
struct Field {
    std::uint64_t offset_bytes = 0;
    unsigned bits = 0;
    bool is_float = false;

    unsigned bytes() const { return (bits + 7) / 8; }
};

/// A module with the context that owns it.
class Unit {
public:
    explicit Unit(const std::string& bitcode);

    std::vector<Value> functions() const;
    std::vector<Value> variables() const;
    /// Drops the other functions, and inlines all that the kernel calls.
    void flatten(Value kernel) const;
    /// The operands of a function's metadata of this name.
    std::vector<Value> metadata(Value function, std::string_view name) const;

    std::uint64_t size_of(Type type) const;
    std::uint64_t member_offset(Type aggregate, unsigned index) const;
    /// Throws `unsupported` for a type such as an image.
    std::vector<Field> fields_of(Type type) const;

    Module module = nullptr;

private:
    std::shared_ptr<OpaqueContext> context_;
};

std::string name_of(Value value);
std::string text_of(Value metadata_string);
/// `none` unless it is an instruction or a constant expression.
Opcode opcode_of(Value value);
Value operand(Value value, unsigned index);
std::vector<Value> operands_of(Value value);
std::vector<Value> users_of(Value value);
std::vector<Value> instructions_of(BasicBlock block);
std::optional<std::int64_t> integer_of(Value value);
unsigned attribute_kind(std::string_view name);
/// The struct that a parameter passes by value. Null if it does not.
Type passed_struct(Value function, unsigned index);

TypeKind kind_of(Type type);
/// 0 for a number or a pointer.
std::uint64_t member_count(Type type);
Type member_type(Type aggregate, unsigned index);

/// A symbol as the source spells it. For a function that includes its parameters.
std::string demangled(const std::string& symbol);

} // namespace ir
} // namespace bufscope::emulator
