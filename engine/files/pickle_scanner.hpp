#pragma once

#include "files/input.hpp"

#include <stop_token>

namespace bufscope::files {

/// The opcodes that Python writes from protocol 2 on, under their names in `pickletools`.
// clang-format off
enum class Opcode : std::uint8_t {
    mark = '(', stop = '.', pop = '0', pop_mark = '1', binbytes = 'B', short_binbytes = 'C', binfloat = 'G',
    binint = 'J', binint1 = 'K', binint2 = 'M', none = 'N', binpersid = 'Q', reduce = 'R', binstring = 'T',
    short_binstring = 'U', binunicode = 'X', append = 'a', build = 'b', global = 'c', appends = 'e', binget = 'h',
    long_binget = 'j', binput = 'q', long_binput = 'r', setitem = 's', tuple = 't', setitems = 'u', empty_tuple = ')',
    empty_list = ']', empty_dict = '}', proto = 0x80, newobj = 0x81, tuple1 = 0x85, tuple2 = 0x86, tuple3 = 0x87,
    newtrue = 0x88, newfalse = 0x89, long1 = 0x8a, long4 = 0x8b, short_binunicode = 0x8c, binunicode8 = 0x8d,
    binbytes8 = 0x8e, empty_set = 0x8f, additems = 0x90, frozenset = 0x91, newobj_ex = 0x92, stack_global = 0x93,
    memoize = 0x94, frame = 0x95, bytearray8 = 0x96,
};
// clang-format on

/// Cuts a pickle into its instructions. All of it throws `bad-file`.
class PickleScanner {
public:
    struct Instruction {
        Opcode opcode;
        /// Its number, or the length of its bytes. For `memoize`, the slot that it fills.
        std::uint64_t operand = 0;
    };

    PickleScanner(Input& input, std::uint64_t offset_bytes, std::stop_token stop)
        : input_(input), buffer_start_(offset_bytes), stop_(std::move(stop)) {}

    /// It skips the last one's bytes or lines if they have not been taken.
    Instruction next();
    std::string take_bytes();
    std::string take_line();
    std::uint64_t position() const { return buffer_start_ + used_; }
    [[noreturn]] void refuse_damage(std::string_view what) const;

private:
    std::uint8_t byte() {
        if (used_ >= buffer_.size()) {
            refill();
        }
        return static_cast<std::uint8_t>(buffer_[used_++]);
    }
    void refill();
    std::uint64_t number(unsigned bytes);
    std::uint64_t length(unsigned bytes);

    Input& input_;
    std::string buffer_;
    std::uint64_t buffer_start_, used_ = 0;
    std::stop_token stop_;
    std::uint64_t bytes_left_ = 0, lines_left_ = 0, memo_size_ = 0;
};

} // namespace bufscope::files
