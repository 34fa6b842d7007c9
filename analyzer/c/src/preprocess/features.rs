//! What `__has_attribute` and its kin answer: what GCC 12 does, for the names in common use.

use pathlens_ir::is_among;

const ATTRIBUTES: &str = "access alias aligned alloc_align alloc_size always_inline artificial assume_aligned \
    cleanup cold common const constructor copy deprecated designated_init destructor error externally_visible \
    fallthrough flatten format format_arg gcc_struct gnu_inline hot ifunc leaf malloc may_alias mode ms_abi \
    ms_struct naked no_icf no_instrument_function no_profile_instrument_function no_reorder no_sanitize \
    no_sanitize_address no_sanitize_coverage no_sanitize_thread no_sanitize_undefined no_split_stack \
    no_stack_protector noclone nocommon noinit noinline noipa nonnull nonstring noplt noreturn nothrow optimize \
    packed persistent pure retain returns_nonnull returns_twice scalar_storage_order section sentinel simd \
    stack_protect symver sysv_abi target target_clones tls_model transparent_union unavailable uninitialized \
    unused used vector_size visibility warn_if_not_aligned warn_unused_result warning weak weakref";

/// Each has the prefix `__builtin_`.
const BUILTINS: &str = "FILE FUNCTION LINE add_overflow add_overflow_p alloca alloca_with_align assume_aligned \
    bswap128 bswap16 bswap32 bswap64 choose_expr classify_type clear_padding clrsb clrsbl clrsbll clz clzl \
    clzll constant_p convertvector ctz ctzl ctzll dynamic_object_size expect expect_with_probability \
    extract_return_addr fpclassify frame_address has_attribute huge_val huge_valf huge_vall inf inff infl \
    isfinite isgreater isgreaterequal isinf_sign isless islessequal islessgreater isnormal isunordered \
    mul_overflow mul_overflow_p object_size offsetof parity parityl parityll popcount popcountl popcountll \
    prefetch return_address sadd_overflow saddl_overflow saddll_overflow shuffle shufflevector smul_overflow \
    smull_overflow smulll_overflow speculation_safe_value ssub_overflow ssubl_overflow ssubll_overflow \
    sub_overflow sub_overflow_p trap types_compatible_p uadd_overflow uaddl_overflow uaddll_overflow \
    umul_overflow umull_overflow umulll_overflow unreachable usub_overflow usubl_overflow usubll_overflow \
    va_arg_pack va_arg_pack_len va_copy va_end va_start";

/// These are built in both with the prefix and without.
const LIBRARY_FUNCTIONS: &str = "abort abs calloc ceil ceilf copysign copysignf cos exit exp fabs fabsf fabsl \
    ffs ffsl ffsll floor floorf fma fmax fmin fmod fprintf free isinf isnan labs llabs log malloc memchr memcmp \
    memcpy memmove mempcpy memset nan nanf nanl pow printf puts realloc round signbit sin snprintf sprintf sqrt \
    sqrtf stpcpy strcat strchr strcmp strcpy strdup strlen strncat strncmp strncpy strnlen strrchr strstr trunc \
    vsnprintf";

const ATOMICS: &str = "__atomic_add_fetch __atomic_compare_exchange __atomic_compare_exchange_n \
    __atomic_exchange __atomic_exchange_n __atomic_fetch_add __atomic_fetch_and __atomic_fetch_or \
    __atomic_fetch_sub __atomic_load __atomic_load_n __atomic_store __atomic_store_n __atomic_sub_fetch \
    __atomic_thread_fence __sync_add_and_fetch __sync_bool_compare_and_swap __sync_fetch_and_add \
    __sync_fetch_and_sub __sync_lock_release __sync_lock_test_and_set __sync_sub_and_fetch __sync_synchronize \
    __sync_val_compare_and_swap";

pub(super) fn attribute(name: &str) -> u32 {
    c_attribute(name).max(is_among(undecorated(name), ATTRIBUTES).into())
}

pub(super) fn c_attribute(name: &str) -> u32 {
    if let Some((scope, name)) = name.split_once("::") {
        return (undecorated(scope) == "gnu" && is_among(undecorated(name), ATTRIBUTES)).into();
    }
    match undecorated(name) {
        "deprecated" | "fallthrough" | "maybe_unused" => 201904,
        "nodiscard" => 202003,
        _ => 0,
    }
}

pub(super) fn builtin(name: &str) -> u32 {
    let (list, name) = name.strip_prefix("__builtin_").map_or((ATOMICS, name), |name| (BUILTINS, name));
    (is_among(name, list) || is_among(name, LIBRARY_FUNCTIONS)).into()
}

fn undecorated(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}
