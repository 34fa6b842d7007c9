//! The paths that go each way at one branch site.

use pathlens_search::{Decision, Path, Way};

use super::places::{places_of, unquoted};
use crate::data::FunctionReport;
use crate::location::Location;

/// A branch site in a function's own code.
pub struct Branch {
    /// The condition.
    pub location: Location,
    /// Those that some path takes.
    pub ways: Vec<BranchWay>,
}

/// One way from a branch site, and the paths that take it.
pub struct BranchWay {
    /// Such as `true` or `case 1:`.
    pub label: String,
    /// Places among the function's paths. One that passes the site again may be under several ways.
    pub paths: Vec<usize>,
}

impl FunctionReport {
    /// The innermost branch site at a byte of the main file.
    pub fn branch_at(&self, offset: usize) -> Option<Branch> {
        let analyzed = &self.analyzed.as_ref()?.open();
        let (places, found) = (places_of(analyzed), analyzed.exploration());
        let key = analyzed.program.key(analyzed.function);
        let (site, location) = (found.branches.all.iter())
            .map(|(site, _)| (*site, places.node(key, *site)))
            .filter(|(_, at)| at.is_in_main_file && at.bytes.contains(&offset))
            .min_by_key(|(_, at)| at.bytes.len())?;
        let way = |way: &Way| {
            let label = match way {
                Way::Case(label) => unquoted(places.node(key, *label).text()),
                _ => places.way(key, way),
            };
            let is_it = |it: &&Decision| it.site == site && it.way == *way && it.context.function == *key;
            let takes = |path: &Path| path.course.decisions().iter().any(is_it);
            BranchWay { label, paths: (0..found.paths.len()).filter(|at| takes(&found.paths[*at])).collect() }
        };
        let ways = found.branches.all.iter().filter(|(at, _)| *at == site).map(|(_, it)| way(it)).collect();
        Some(Branch { location, ways })
    }
}
