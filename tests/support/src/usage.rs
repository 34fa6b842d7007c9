//! What a process uses, as Linux tells it.

use std::fs;

pub const TICKS_PER_SECOND: f64 = 100.0;

/// In megabytes: now, and at its most.
pub fn memory(process: u32) -> [f64; 2] {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    ["VmRSS:", "VmHWM:"].map(|name| {
        let kilobytes = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
        kilobytes.unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
    })
}

/// Of all its threads, in ticks of the clock.
pub fn processor_time(process: u32) -> u64 {
    ticks(process, 11)
}

/// The processor time of all the children that this process has waited for, in seconds.
pub fn children_time() -> f64 {
    ticks(std::process::id(), 13) as f64 / TICKS_PER_SECOND
}

/// The user's and the system's time, which stand together so many fields after the process's name.
fn ticks(process: u32, position: usize) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    fields.skip(position).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}
