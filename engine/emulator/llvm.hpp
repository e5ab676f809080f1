// The part of LLVM's C API that reads a module. That API is stable, so it is declared here and loaded at run time, and
// building Bufscope needs no LLVM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace bufscope::emulator::ir {

// clang-format off
using Attribute = struct OpaqueAttribute*;
using BasicBlock = struct OpaqueBasicBlock*;
using Context = struct OpaqueContext*;
using DataLayout = struct OpaqueDataLayout*;
using MemoryBuffer = struct OpaqueMemoryBuffer*;
using Module = struct OpaqueModule*;
using PassOptions = struct OpaquePassOptions*;
using Type = struct OpaqueType*;
using Use = struct OpaqueUse*;
using Value = struct OpaqueValue*;

enum class Opcode : int {
    none = 0, ret = 1, br = 2, unreachable = 7, add = 8, fadd, sub, fsub, mul, fmul, udiv, sdiv, fdiv, urem, srem, frem,
    shl, lshr, ashr, bit_and, bit_or, bit_xor, alloca, load, store, get_element_ptr, trunc, zext, sext, fp_to_ui,
    fp_to_si, ui_to_fp, si_to_fp, fp_trunc, fp_ext, ptr_to_int, int_to_ptr, bit_cast, icmp, fcmp, phi, call, select,
    extract_element = 50, insert_element, shuffle_vector, extract_value, insert_value, addr_space_cast = 60, fneg = 66,
    freeze = 68,
};
enum class TypeKind : int { none = 0, half, single, real, integer = 8, structure = 10, array, pointer, vector };
enum class ValueKind : int {
    argument = 0, function = 5, global_variable = 8, constant_expression = 10, undefined = 14, zeros, integer = 18, real,
    null, inline_assembly = 23, instruction, poison,
};
enum class IntPredicate : int { eq = 32, ne, ugt, uge, ult, ule, sgt, sge, slt, sle };

inline constexpr unsigned function_attributes = ~0U, spir_kernel = 76, ptx_kernel = 71;
inline constexpr int internal_linkage = 8;

#define BUFSCOPE_LLVM_FUNCTIONS(F) \
    F(ContextCreate, Context()) \
    F(ContextDispose, void(Context)) \
    F(CreateMemoryBufferWithMemoryRangeCopy, MemoryBuffer(const char*, std::size_t, const char*)) \
    F(ParseIRInContext, int(Context, MemoryBuffer, Module*, char**)) \
    F(DisposeMessage, void(char*)) \
    F(CreatePassBuilderOptions, PassOptions()) \
    F(DisposePassBuilderOptions, void(PassOptions)) \
    F(RunPasses, void*(Module, const char*, void*, PassOptions)) \
    F(GetModuleDataLayout, DataLayout(Module)) \
    F(GetFirstFunction, Value(Module)) \
    F(GetNextFunction, Value(Value)) \
    F(GetNamedFunction, Value(Module, const char*)) \
    F(GetFirstGlobal, Value(Module)) \
    F(GetNextGlobal, Value(Value)) \
    F(GetNamedGlobal, Value(Module, const char*)) \
    F(GetInitializer, Value(Value)) \
    F(GlobalGetValueType, Type(Value)) \
    F(IsDeclaration, int(Value)) \
    F(SetLinkage, void(Value, int)) \
    F(GetFunctionCallConv, unsigned(Value)) \
    F(CountParams, unsigned(Value)) \
    F(GetParam, Value(Value, unsigned)) \
    F(GetEnumAttributeKindForName, unsigned(const char*, std::size_t)) \
    F(CreateEnumAttribute, Attribute(Context, unsigned, std::uint64_t)) \
    F(AddAttributeAtIndex, void(Value, unsigned, Attribute)) \
    F(RemoveEnumAttributeAtIndex, void(Value, unsigned, unsigned)) \
    F(GetEnumAttributeAtIndex, Attribute(Value, unsigned, unsigned)) \
    F(GetCallSiteEnumAttribute, Attribute(Value, unsigned, unsigned)) \
    F(GetEnumAttributeValue, std::uint64_t(Attribute)) \
    F(GetTypeAttributeValue, Type(Attribute)) \
    F(GetNamedMetadataNumOperands, unsigned(Module, const char*)) \
    F(GetNamedMetadataOperands, void(Module, const char*, Value*)) \
    F(GetMDKindIDInContext, unsigned(Context, const char*, unsigned)) \
    F(GlobalCopyAllMetadata, void*(Value, std::size_t*)) \
    F(ValueMetadataEntriesGetKind, unsigned(void*, unsigned)) \
    F(ValueMetadataEntriesGetMetadata, void*(void*, unsigned)) \
    F(DisposeValueMetadataEntries, void(void*)) \
    F(MetadataAsValue, Value(Context, void*)) \
    F(GetMDString, const char*(Value, unsigned*)) \
    F(GetFirstBasicBlock, BasicBlock(Value)) \
    F(GetNextBasicBlock, BasicBlock(BasicBlock)) \
    F(GetFirstInstruction, Value(BasicBlock)) \
    F(GetNextInstruction, Value(Value)) \
    F(GetInstructionOpcode, Opcode(Value)) \
    F(GetConstOpcode, Opcode(Value)) \
    F(GetValueKind, ValueKind(Value)) \
    F(GetValueName2, const char*(Value, std::size_t*)) \
    F(GetDebugLocLine, unsigned(Value)) \
    F(GetDebugLocColumn, unsigned(Value)) \
    F(GetDebugLocFilename, const char*(Value, unsigned*)) \
    F(GetNumOperands, int(Value)) \
    F(GetOperand, Value(Value, unsigned)) \
    F(GetFirstUse, Use(Value)) \
    F(GetNextUse, Use(Use)) \
    F(GetUser, Value(Use)) \
    F(GetNumSuccessors, unsigned(Value)) \
    F(GetSuccessor, BasicBlock(Value, unsigned)) \
    F(GetCondition, Value(Value)) \
    F(GetIncomingBlock, BasicBlock(Value, unsigned)) \
    F(GetICmpPredicate, IntPredicate(Value)) \
    F(GetFCmpPredicate, unsigned(Value)) \
    F(GetAllocatedType, Type(Value)) \
    F(GetAlignment, unsigned(Value)) \
    F(GetGEPSourceElementType, Type(Value)) \
    F(GetNumIndices, unsigned(Value)) \
    F(GetIndices, const unsigned*(Value)) \
    F(GetMaskValue, int(Value, unsigned)) \
    F(GetCalledValue, Value(Value)) \
    F(GetNumArgOperands, unsigned(Value)) \
    F(ConstIntGetZExtValue, unsigned long long(Value)) \
    F(ConstIntGetSExtValue, long long(Value)) \
    F(ConstRealGetDouble, double(Value, int*)) \
    F(GetAggregateElement, Value(Value, unsigned)) \
    F(TypeOf, Type(Value)) \
    F(GetTypeKind, TypeKind(Type)) \
    F(PrintTypeToString, char*(Type)) \
    F(GetIntTypeWidth, unsigned(Type)) \
    F(GetPointerAddressSpace, unsigned(Type)) \
    F(GetElementType, Type(Type)) \
    F(GetArrayLength2, std::uint64_t(Type)) \
    F(GetVectorSize, unsigned(Type)) \
    F(CountStructElementTypes, unsigned(Type)) \
    F(StructGetTypeAtIndex, Type(Type, unsigned)) \
    F(ABISizeOfType, unsigned long long(DataLayout, Type)) \
    F(OffsetOfElement, unsigned long long(DataLayout, Type, unsigned))
// clang-format on

struct Api {
    /// Opens the first of the libraries that can be opened. Throws `unsupported` if none can, or it lacks a function.
    explicit Api(const std::vector<std::string>& libraries);

#define BUFSCOPE_LLVM_MEMBER(name, signature) std::add_pointer_t<signature> name = nullptr;
    BUFSCOPE_LLVM_FUNCTIONS(BUFSCOPE_LLVM_MEMBER)
#undef BUFSCOPE_LLVM_MEMBER
};

} // namespace bufscope::emulator::ir
