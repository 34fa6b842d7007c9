//! The kinds of fault.

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($kind:ident $name:literal $summary:literal)*) => {
        /// What can go wrong.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum FaultKind {
            $(#[doc = $summary] $kind,)*
        }

        impl FaultKind {
            /// Every kind.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$kind),*];

            /// Its name in reports and in `ignore` comments.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// One sentence.
            pub fn summary(self) -> &'static str {
                [$($summary),*][self as usize]
            }
        }
    };
}

// A new one goes last, since shards' reports hold hashes of their numbers.
kinds! {
    DivisionByZero "division-by-zero" "An integer is divided by zero."
    SignedOverflow "signed-overflow" "Signed arithmetic overflows."
    InvalidShift "invalid-shift" "A shift is undefined for its operands."
    OutOfBounds "out-of-bounds" "Memory is accessed outside its object."
    NullDereference "null-dereference" "A null pointer is dereferenced."
    UseAfterFree "use-after-free" "Memory is used after it was freed, or after its scope ended, or a file after it was closed."
    DoubleFree "double-free" "Memory is freed twice, or a file is closed twice."
    InvalidFree "invalid-free" "What is freed is not the start of an allocation."
    UninitializedRead "uninitialized-read" "A value is read before it is set."
    MemoryLeak "memory-leak" "The last pointer to an allocation is lost."
    AssertionFailure "assertion-failure" "An assertion fails."
    OverlappingCopy "overlapping-copy" "Bytes are copied onto themselves, where only `memmove` may do that."
    DanglingPointer "dangling-pointer" "The address of a local outlives the call."
    ResourceLeak "resource-leak" "A stream or a descriptor is lost while it is open."
    EndlessLoop "endless-loop" "An input that ended before the edit now never does."
}

impl FaultKind {
    /// Whether it shows only once the function returns, so that its inputs still follow a path.
    pub fn leaves_path_standing(self) -> bool {
        matches!(self, Self::MemoryLeak | Self::ResourceLeak | Self::DanglingPointer)
    }
}
