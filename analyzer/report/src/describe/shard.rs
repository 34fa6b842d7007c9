//! What a shard adds to a function's report, so that `merge` can make it whole.

use pathlens_search::{Path, Way};
use serde_json::json;

use crate::data::{FaultReport, FunctionReport, Severity, Status};
use crate::stowed::Stowed;

pub(super) fn mark(report: &mut FunctionReport, shard: Option<(u32, u32)>) {
    let Some((number, count)) = shard.filter(|_| report.analyzed.is_some() || report.is_deleted()) else {
        return;
    };
    let mut shard =
        json!({"number": number, "count": count, "status": report.status, "reason": report.reason});
    if let Some(analyzed) = report.analyzed.as_ref().map(Stowed::open) {
        let (found, hex) = (analyzed.exploration(), |hash: &u64| format!("{hash:x}"));
        let part = found.part.clone().unwrap_or_default();
        let version = analyzed.program.own_fingerprint(analyzed.function) as u64;
        let claim = |fault: &FaultReport| {
            let location = &fault.site.location;
            Some(json!({"kind": fault.kind.name(), "line": location.line(), "column": location.column(),
                        "unless": fault.claim?.unless.iter().map(hex).collect::<Vec<_>>()}))
        };
        shard["plan"] = json!(format!("{version:x}/{}", part.depth));
        shard["order"] = found.paths.iter().map(order).collect();
        shard["reached"] = found.branches.reached.iter().map(|side| format!("{side:?}")).collect();
        shard["refuted"] = part.refuted.iter().map(hex).collect();
        shard["may_be_null"] = found.relations.may_be_null.values().map(|name| &**name).collect();
        shard["claims"] = report.faults.iter().filter_map(claim).collect();
    }
    for fault in &mut report.faults {
        let least = if fault.is_new == Some(true) { Severity::Warning } else { Severity::Hint };
        fault.severity = fault.claim.map_or(fault.severity, |claim| claim.otherwise.max(least));
    }
    let tentative = report.faults.extract_if(.., |fault| fault.null_input.is_some());
    shard["if_null"] = tentative.map(|fault| json!({"pointer": fault.null_input, "fault": fault})).collect();
    let own = format!("this is shard {number} of {count} (--shard)");
    report.reason = Some(report.reason.take().map_or(own.clone(), |other| format!("{own}; {other}")));
    report.status = if report.status == Status::Complete { Status::Bounded } else { report.status };
    report.shard = Some(shard);
}

/// Says which shard a function falls to, where each takes whole ones.
pub fn mark_owner(report: &mut FunctionReport, (number, count): (u32, u32), owner: u32) {
    report.shard = Some(json!({"number": number, "count": count, "owner": owner}));
}

/// Text that sorts as paths do.
fn order(path: &Path) -> String {
    let way = |way: &Way| match way {
        Way::True => "a".to_owned(),
        Way::False => "b".to_owned(),
        Way::Case(label) => format!("c{:08x}", label.0),
        Way::NoCase => "d".to_owned(),
        Way::Callee(name) => format!("e{name} "),
    };
    path.course.decisions().iter().map(|decision| way(&decision.way)).collect()
}
