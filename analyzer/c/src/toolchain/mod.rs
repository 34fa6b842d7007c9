//! What a compiler brings: a target, predefined macros and standard headers.

use std::sync::Arc;

use pathlens_ir::Target;

#[derive(Debug)]
pub struct Toolchain {
    pub target: Target,
}

impl Toolchain {
    pub fn host() -> Arc<Self> {
        Self::built_in(Target::x86_64())
    }

    pub fn built_in(target: Target) -> Arc<Self> {
        Arc::new(Self { target })
    }
}
