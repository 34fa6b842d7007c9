#![no_main]

mod mutator;

use pathlens_fuzz::revision::{check, seeds};

libfuzzer_sys::fuzz_target!(init: pathlens_fuzz::write_if_asked(seeds), |input: &[u8]| check(input));
