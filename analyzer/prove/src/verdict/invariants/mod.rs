//! Where only an invented state shows a difference, looks for a bound that the program's own functions keep and that
//! rules the state out. The edit is then judged again, for the states within it.

mod clause;
mod writers;

use pathlens_change::{Edit, Hindsight, Means, ProgramMatch, Side, Version, analyze_baseline};
use pathlens_flow::{Cast, Role, role};
use pathlens_ir::Name;
use pathlens_search::Budget;

use self::clause::{Cell, Clause, Limit, candidates, cells};
use self::writers::{Writers, guarded};
use crate::contrast::Witness;
use crate::proof::Proofs;
use crate::verdict::{Behavior, judge};

const MOST_CLAUSES: usize = 3;
/// The share of the whole effort for finding the bounds, and for each new verdict.
const SHARE: f64 = 0.15;

/// The verdict for real states. `None` if the witness may have one.
pub(crate) fn rule_out(edit: &Edit, witness: &Witness, proofs: &Proofs, effort: u64) -> Option<Behavior> {
    let (versions, units) =
        ([Side::Old, Side::New].map(|side| edit.version(side)), (effort as f64 * SHARE) as u64);
    let budget = &Budget { builds_states: false, ..edit.means.budget.clone() };
    let means = |stop| Means { stop, budget, samples: &[], shard: None, directed: None, ..edit.means };
    let stops = Vec::from_iter(
        (0..=MOST_CLAUSES as u64 + 1).map(|step| edit.means.stop.with_left((step + 1) * units)),
    );
    let roles = versions.map(|it| {
        Cast::of(it.program, it.function).and_then(|cast| role(it.program, it.function, &cast.sort?))
    });
    let handle = handle_name(versions[1], roles[1]);
    let state = |witness: &Witness| {
        let mut all = cells(witness.new_test(), handle);
        all.extend(Vec::from_iter(
            cells(&witness.before.tests[0], handle).into_iter().filter(|it| !all.contains(it)),
        ));
        all
    };
    let mut values = state(witness);
    let any = Vec::from_iter(values.iter().map(|(cell, _)| Clause(cell.clone(), Limit::Least(0))));
    let [old, new] =
        [Side::Old, Side::New].map(|side| Writers::of(edit.version(side), edit.programs.flow(side), &any));
    let writers = [old?, new?];
    let mut kept = candidates(&values, &writers[0].constants());
    breached(&kept, &values)?;
    for own in [&writers[0], &writers[1], &writers[0]] {
        (own.sift(&mut kept, means(&stops[0])) && breached(&kept, &values).is_some()).then_some(())?;
    }
    let mut assumed = vec![];
    for stop in &stops[1..=MOST_CLAUSES] {
        assumed.push(breached(&kept, &values)?.clone());
        let programs = [0, 1].map(|side| guarded(versions[side], roles[side], &assumed, false));
        let breaches = || assumed.iter().map(Clause::breach);
        match judged(
            [0, 1].map(|side| Version { program: &programs[side], ..versions[side] }),
            means(stop),
            proofs,
        ) {
            Behavior::Differs(witness, _) => values = state(&witness),
            Behavior::Same(evidence, mut conditions) => {
                let is_proved = [Side::Old, Side::New].into_iter().all(|side| {
                    writers[side as usize].are_proved(
                        &kept,
                        edit.programs.flow(side),
                        means(&stops[MOST_CLAUSES + 1]),
                    )
                });
                conditions.extend(breaches().filter(|_| !is_proved));
                return Some(Behavior::Same(evidence, conditions));
            }
            _ => {
                let cases = Vec::from_iter(breaches()).join(" or ");
                return Some(Behavior::Undecided(format!(
                    "it differs only where {cases}, which its own functions were not seen to allow"
                )));
            }
        }
    }
    None
}

fn breached<'c>(clauses: &'c [Clause], values: &[(Cell, i128)]) -> Option<&'c Clause> {
    clauses
        .iter()
        .find(|it| it.holds(|cell| Some(values.iter().find(|(own, _)| own == cell)?.1)) == Some(false))
}

fn handle_name(version: Version<'_>, role: Option<Role>) -> Option<&Name> {
    let (Role::Changes(at) | Role::Reads(at) | Role::Destroys(at)) = role? else { return None };
    Some(&version.body()?.parameters[at].name)
}

fn judged(versions @ [old, new]: [Version; 2], means: Means, proofs: &Proofs) -> Behavior {
    let (programs, effort) = (ProgramMatch::new(old.program, new.program), means.stop.work.left());
    let baseline =
        analyze_baseline(old, new, &programs, Means { stop: &means.stop.after_share(0.25), ..means });
    let renames = programs.renames(old.function, new.function);
    let hindsight = &Hindsight::default();
    let edit = Edit::new(versions, &baseline, &programs, &renames, Means { hindsight, ..means });
    judge(&crate::proof::Prover { edit: &edit, proofs, effort }, &edit.explore(), effort, None).0.behavior
}
