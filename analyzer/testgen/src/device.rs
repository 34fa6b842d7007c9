//! The device registers of one test: what their reads give, and what has to be written to them.

use pathlens_search::{Binding, Datum, Root, Test};

use crate::{Result, depends_on, unwritable};

/// Linux maps nothing below this.
const LOWEST_ADDRESS: u64 = 1 << 16;
/// The header has room for these.
const MOST_ACCESSES: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
struct Register {
    bits: u32,
    address: u64,
}

pub(crate) fn is_register(binding: &Binding) -> bool {
    binding.root == Root::Environment && binding.name.starts_with("*(")
}

/// The statements that come before the call.
pub(crate) fn accesses(test: &Test) -> Result<Vec<String>> {
    let reads = test.inputs.iter().filter(|it| is_register(it)).map(|it| ("READS", &*it.name, &it.value));
    let writes = test.outcome.volatile_writes.iter().map(|it| ("WRITES", &*it.name, &it.value));
    let mut rows: Vec<(&str, Register, Vec<String>)> = vec![];
    for (verb, name, value) in reads.chain(writes.filter(|(_, name, _)| name.starts_with("*("))) {
        let (register, value) = (register(name))
            .zip(spelled(value))
            .ok_or_else(|| depends_on(name, "a register that holds no whole number"))?;
        if register.address < LOWEST_ADDRESS || !cfg!(target_arch = "x86_64") {
            return Err(depends_on(name, "a register at an address that this machine cannot give it"));
        }
        let earlier = if verb == "READS" { 0 } else { rows.len().saturating_sub(1) };
        match rows[earlier..].iter_mut().find(|it| it.0 == verb && it.1.address == register.address) {
            Some(row) if row.1 == register => row.2.push(value),
            Some(_) if verb == "READS" => {
                return Err(depends_on(name, "a register that is read in two widths"));
            }
            _ => rows.push((verb, register, vec![value])),
        }
    }
    if rows.iter().map(|it| it.2.len()).sum::<usize>() > MOST_ACCESSES {
        return Err(unwritable(format!("it makes more than {MOST_ACCESSES} accesses to registers")));
    }
    let line = |(verb, Register { bits, address }, values): (_, _, Vec<String>)| {
        format!("PL_{verb}({bits}, {address:#x}, {});", values.join(", "))
    };
    Ok(rows.into_iter().map(line).collect())
}

/// From a name such as `*(uint32_t *)0x40011004#2`.
fn register(name: &str) -> Option<Register> {
    let (ty, address) = name.split('#').next()?.strip_prefix("*(")?.split_once("_t *)0x")?;
    let bits = ty.trim_start_matches('u').strip_prefix("int")?.parse().ok().filter(|it| *it <= 64)?;
    Some(Register { bits, address: u64::from_str_radix(address, 16).ok()? })
}

fn spelled(value: &Datum) -> Option<String> {
    match *value {
        Datum::Signed(value @ ..10) => Some(value.max(-i128::from(i64::MAX)).to_string()),
        Datum::Unsigned(value @ ..10) => Some(value.to_string()),
        Datum::Signed(_) | Datum::Unsigned(_) => Some(format!("{:#x}", value.bits()?)),
        _ => None,
    }
}
