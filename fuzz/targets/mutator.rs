//! Half of the changes to a program are to its words, and the rest are libFuzzer's own.

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.bool() {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let changed = pathlens_fuzz::rearrange(&data[..size], &mut random);
    let size = changed.len().min(most);
    data[..size].copy_from_slice(&changed[..size]);
    size
});
