//! Where two versions may first do something different. Their code is walked in step, instruction by
//! instruction, so an input whose path runs no parting is proved to behave alike, however long it loops.

mod walk;

use pathlens_ir::{Address, BlockId, Data, Definition, Program, SymbolId, SymbolRef, TypeRef};
use rustc_hash::FxHashSet;

use self::walk::Walk;
use crate::moves::depends_on_a_move;
use crate::{ProgramMatch, Side};

/// The blocks in which the versions part, in a function and all that it reaches: the old, then the new.
pub fn partings(programs: &ProgramMatch, old_root: SymbolRef) -> [Vec<(SymbolRef, BlockId)>; 2] {
    let [old, new] = [Side::Old, Side::New].map(|side| programs.program(side));
    let reach = old.closure(old_root);
    let changed = changed_symbols(programs, &reach);
    let mut found = [vec![], vec![]];
    for from in reach {
        let Some(to) = programs.counterpart(Side::Old, old.key(from)) else { continue };
        let mentions_a_change = || old.distinct_references(from).iter().any(|at| changed.contains(at));
        if let (Some(before), Some(after)) = (old.function(from), new.function(to))
            && (programs.is_edited(Side::Old, from) || mentions_a_change())
        {
            if depends_on_a_move(programs, from, before) {
                found[0].push((from, BlockId(0)));
                found[1].push((to, BlockId(0)));
            }
            let mut walk = Walk::new(programs, &changed, [from, to], [before, after]);
            for [one, other] in walk.partings().unwrap_or_else(|| FxHashSet::from_iter([[BlockId(0); 2]])) {
                found[0].push((from, one));
                found[1].push((to, other));
            }
        }
    }
    found
}

/// The old symbols that cannot stand for their counterparts. Two bodies always can, since they are walked.
pub fn changed_symbols(programs: &ProgramMatch, reach: &[SymbolRef]) -> FxHashSet<SymbolRef> {
    let [old, new] = [Side::Old, Side::New].map(|side| programs.program(side));
    let is_alike = |from: SymbolRef, changed: &FxHashSet<SymbolRef>| {
        let Some(to) = programs.counterpart(Side::Old, old.key(from)) else { return false };
        match (&old.symbol(from).definition, &new.symbol(to).definition) {
            (Definition::Function(_), Definition::Function(_)) => true,
            (Definition::Missing, Definition::Missing) => {
                old.key(from) == new.key(to)
                    && old.symbol(from).never_returns == new.symbol(to).never_returns
                    && !programs.moves().bear_on(old, old.type_of(from), false)
            }
            (Definition::Data(before), Definition::Data(after)) => {
                let is_same_address = |(one, other): (&Address, &Address)| {
                    (one.at, one.addend) == (other.at, other.addend)
                        && correspond(programs, changed, [(from, one.symbol), (to, other.symbol)])
                };
                without_positions(before).eq(without_positions(after))
                    && before.is_read_only == after.is_read_only
                    && !programs.moves().bear_on(old, old.type_of(from), false)
                    && !has_other_constructors(programs, from)
                    && shape(old, old.type_of(from)) == shape(new, new.type_of(to))
                    && before.addresses.len() == after.addresses.len()
                    && before.addresses.iter().zip(&after.addresses).all(is_same_address)
            }
            _ => false,
        }
    };
    let mut changed = FxHashSet::default();
    loop {
        let more: Vec<_> =
            reach.iter().filter(|at| !changed.contains(*at) && !is_alike(**at, &changed)).collect();
        if more.is_empty() {
            return changed;
        }
        changed.extend(more);
    }
}

/// Each symbol comes with one of the unit that mentions it.
fn correspond(
    programs: &ProgramMatch,
    changed: &FxHashSet<SymbolRef>,
    symbols: [(SymbolRef, SymbolId); 2],
) -> bool {
    let resolve =
        |side: Side| programs.program(side).resolve(symbols[side as usize].0.unit, symbols[side as usize].1);
    let from = resolve(Side::Old);
    let counterpart = programs.counterpart(Side::Old, programs.program(Side::Old).key(from));
    let literal = |side: Side| {
        let symbol = programs.program(side).symbol(resolve(side));
        let Definition::Data(data) = &symbol.definition else { return None };
        (symbol.name.starts_with('.') && !data.positions.is_empty() && data.addresses.is_empty())
            .then(|| without_positions(data))
    };
    (!changed.contains(&from) && counterpart == Some(resolve(Side::New)))
        || literal(Side::Old).zip(literal(Side::New)).is_some_and(|(old, new)| old.eq(new))
}

/// The bytes of some data, with one `None` for each stretch that only says where the code stands.
pub fn without_positions(data: &Data) -> impl Iterator<Item = Option<u8>> {
    let bytes = (0..).zip(&data.bytes);
    bytes.filter_map(|(at, byte)| match data.positions.iter().find(|range| range.contains(&at)) {
        Some(range) => (range.start == at).then_some(None),
        None => Some(Some(*byte)),
    })
}

/// Whether what runs before `main`, and can reach some data of the old version, is not as it was.
pub fn has_other_constructors(programs: &ProgramMatch, from: SymbolRef) -> bool {
    let [old, new] = [Side::Old, Side::New].map(|side| programs.program(side));
    let to = programs.counterpart(Side::Old, old.key(from));
    let (Definition::Data(_), Some(to)) = (&old.symbol(from).definition, to) else { return false };
    let [before, after] = [(old, from), (new, to)].map(|(program, data)| {
        let used = program.distinct_references(data).iter();
        let constructors = used.filter(|at| program.symbol(**at).attributes.is_constructor);
        constructors.map(|at| program.fingerprint(*at)).collect::<Vec<_>>()
    });
    before != after
}

fn shape(program: &Program, ty: TypeRef) -> impl PartialEq + use<> {
    (program.types(ty).scalar(ty.id), program.types(ty).size(ty.id))
}
