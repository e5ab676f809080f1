// Counts NaNs and infinities on the program's own stream, and tells the host through a log that it never waits for.
#include "scan_batch.hpp"

using namespace bufscope::capture::cuda;

namespace {

using Word = unsigned long long;

__device__ Word load(const ScanTarget& target, Word offset) {
    const Word address = target.address + offset * target.number_bytes;
    switch (target.number_bytes) {
    case 1:
        return *reinterpret_cast<const unsigned char*>(address);
    case 2:
        return *reinterpret_cast<const unsigned short*>(address);
    case 4:
        return *reinterpret_cast<const unsigned*>(address);
    default:
        return *reinterpret_cast<const Word*>(address);
    }
}

__device__ void classify(const ScanTarget& target, Word bits, Word offset, ScanResult& sum) {
    const Word mask = target.exponent_mask, all = ~0ULL >> (65 - 8 * target.number_bytes), magnitude = bits & all;
    if (mask == 0 || magnitude < mask) {
        return;
    }
    if (magnitude == mask && target.has_infinity) {
        ++sum.infinities;
        return;
    }
    ++sum.nans;
    sum.arithmetic_nans += bits == all || magnitude == (mask | mask >> 1);
    sum.first_inverted = max(sum.first_inverted, ~offset);
    sum.last = max(sum.last, offset);
}

__device__ Word mix(Word value) {
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15ULL;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9ULL;
    return value ^ value >> 32;
}

/// Without gaps, 16 bytes are passed over at once if no exponent in them is all ones.
__device__ void scan_run(const ScanTarget& target, Word thread, Word threads, ScanResult& sum) {
    const unsigned bytes = target.number_bytes, per_vector = 16 / bytes;
    const Word length = target.run_length, head = min(length, Word{(0 - target.address) % 16 / bytes});
    const Word vectors = (length - head) / per_vector, tail = head + vectors * per_vector;
    const unsigned repeat = bytes == 1 ? 0x01010101U : bytes == 2 ? 0x00010001U : 1U;
    const auto exponent = static_cast<unsigned>(target.exponent_mask >> (bytes == 8 ? 32 : 0));
    const unsigned mask = exponent * repeat, one = (exponent & (0 - exponent)) * repeat, carry = mask + one;
    const auto* body = reinterpret_cast<const uint4*>(target.address + head * bytes);
    const auto is_special = [&](const uint4& v) {
        return ((((v.x & mask) + one) | ((v.y & mask) + one) | ((v.z & mask) + one) | ((v.w & mask) + one)) & carry) !=
               0;
    };
    constexpr int at_once = 4;
    for (Word i = thread; i < vectors; i += at_once * threads) {
        uint4 loaded[at_once];
#pragma unroll
        for (int k = 0; k < at_once; ++k) {
            loaded[k] = i + k * threads < vectors ? body[i + k * threads] : uint4{};
        }
#pragma unroll
        for (int k = 0; k < at_once; ++k) {
            for (unsigned lane = is_special(loaded[k]) ? 0 : per_vector; lane < per_vector; ++lane) {
                const Word offset = head + (i + k * threads) * per_vector + lane;
                classify(target, load(target, offset), offset, sum);
            }
        }
    }
    if (const Word offset = thread < head ? thread : tail + thread - head; offset < length) {
        classify(target, load(target, offset), offset, sum);
    }
}

__device__ void scan_each(const ScanTarget& target, bool hashes, Word thread, Word threads, ScanResult& sum) {
    const Word runs = Word{target.counts[0]} * target.counts[1] * target.counts[2];
    for (Word i = thread; i < runs * target.run_length; i += threads) {
        Word offset = i;
        if (runs != 1) {
            Word run = i / target.run_length;
            offset = i - run * target.run_length;
            for (int axis = 0; axis < 3; run /= target.counts[axis++]) {
                offset += run % target.counts[axis] * target.pitches[axis];
            }
        }
        const Word bits = load(target, offset);
        classify(target, bits, offset, sum);
        sum.hash += hashes ? mix(mix(i + 1) ^ bits) : 0;
    }
}

/// All threads of a block call it together.
__device__ __noinline__ void scan(const ScanTarget target, bool hashes, Word thread, Word threads, ScanResult& total) {
    ScanResult sum;
    if (hashes || target.counts[0] != 1) {
        scan_each(target, hashes, thread, threads, sum);
    } else {
        scan_run(target, thread, threads, sum);
    }
    if (!__any_sync(~0U, (sum.nans | sum.infinities | sum.hash) != 0)) {
        return;
    }
    for (int distance = 16; distance > 0; distance /= 2) {
        sum.nans += __shfl_down_sync(~0U, sum.nans, distance);
        sum.infinities += __shfl_down_sync(~0U, sum.infinities, distance);
        sum.arithmetic_nans += __shfl_down_sync(~0U, sum.arithmetic_nans, distance);
        sum.hash += __shfl_down_sync(~0U, sum.hash, distance);
        sum.first_inverted = max(sum.first_inverted, __shfl_down_sync(~0U, sum.first_inverted, distance));
        sum.last = max(sum.last, __shfl_down_sync(~0U, sum.last, distance));
    }
    const auto add = [](Word& to, Word more) { return more != 0 ? atomicAdd(&to, more) : 0; };
    if (threadIdx.x % 32 == 0) {
        add(total.infinities, sum.infinities);
        add(total.hash, sum.hash);
        add(total.nans, sum.nans);
        add(total.arithmetic_nans, sum.arithmetic_nans);
        if (sum.nans != 0) {
            atomicMax(&total.first_inverted, sum.first_inverted);
            atomicMax(&total.last, sum.last);
        }
        __threadfence();
    }
}

__device__ void tell(const ScanBatch& batch, unsigned operand, const ScanResult* result) {
    const Word index = atomicAdd(reinterpret_cast<Word*>(batch.log_length), 1ULL);
    ScanRecord& record = reinterpret_cast<ScanLog*>(batch.log)->records[index % ScanLog::capacity];
    if (result != nullptr) {
        record.result = *result;
        __threadfence_system();
    }
    *const_cast<volatile Word*>(&record.header) =
        Word{batch.scan} << 32 | Word{operand} << 16 | ((index / ScanLog::capacity + 1) & 0xffff);
}

/// Tells the sums of these targets, one on each thread, and clears them.
__device__ void tell_sums(const ScanBatch& batch, ScanSlot& slot, unsigned first, unsigned end) {
    __syncthreads();
    if (const unsigned own = threadIdx.x; own >= first && own < end) {
        const volatile ScanResult& sum = slot.sums[own];
        const ScanResult result{sum.nans, sum.infinities, sum.arithmetic_nans, sum.first_inverted, sum.last, sum.hash};
        if ((result.nans | result.infinities | result.hash) != 0) {
            tell(batch, batch.targets[own].operand, &result);
            slot.sums[own] = {};
        }
        if (result.nans != 0) {
            slot.found_nan = 1;
        }
    }
    __syncthreads();
}

} // namespace

extern "C" __global__ void __launch_bounds__(scan_threads) bufscope_scan(const __grid_constant__ ScanBatch batch) {
    ScanSlot& slot = *reinterpret_cast<ScanSlot*>(batch.slot);
    __shared__ bool is_last, reads_inputs;
    if (slot.disabled != 0) {
        return;
    }
    for (unsigned i = 0; i < batch.outputs; ++i) {
        scan(batch.targets[i], batch.hashes, Word{blockIdx.x} * scan_threads + threadIdx.x,
             Word{gridDim.x} * scan_threads, slot.sums[i]);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        is_last = gridDim.x == 1 || atomicInc(&slot.finished_blocks, gridDim.x - 1) == gridDim.x - 1;
        if (is_last && batch.is_first) {
            slot.found_nan = 0;
        }
        __threadfence();
    }
    __syncthreads();
    if (!is_last) {
        return;
    }
    tell_sums(batch, slot, 0, batch.outputs);
    if (threadIdx.x == 0) {
        reads_inputs = batch.inputs != 0 && *const_cast<volatile unsigned*>(&slot.found_nan) != 0 &&
                       reinterpret_cast<volatile ScanLog*>(batch.log)->ignores_inputs == 0;
        if (reads_inputs) {
            tell(batch, ScanRecord::inputs_follow, nullptr);
        }
    }
    __syncthreads();
    if (reads_inputs) {
        for (unsigned i = batch.outputs; i < batch.outputs + batch.inputs; ++i) {
            scan(batch.targets[i], false, threadIdx.x, scan_threads, slot.sums[i]);
        }
        tell_sums(batch, slot, batch.outputs, batch.outputs + batch.inputs);
    }
    if (threadIdx.x == 0 && batch.tells_end) {
        tell(batch, ScanRecord::end, nullptr);
    }
}
