//! Findings in few bytes. Paths repeat each other's decisions, blocks and words, so they shrink well.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

use pathlens_ir::{BlockId, Name};
use pathlens_search::{Decision, Path, Place, Test};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::analyzed::Findings;
use crate::example::WholeExample;

/// All that a summary lacks.
#[derive(Debug)]
pub(super) struct Packed {
    decisions: Vec<Arc<Decision>>,
    blocks: Vec<(Name, BlockId)>,
    ends: Vec<Place>,
    rows: Box<[u8]>,
    /// Apart, since they are the bulk, and a report lists paths without them.
    details: Box<[u8]>,
}

#[derive(Serialize, Deserialize)]
struct Row<'a> {
    id: Cow<'a, str>,
    blocks: Vec<u32>,
    condition: Cow<'a, str>,
    example: WholeExample,
}

#[derive(Serialize, Deserialize)]
struct Details<'a> {
    /// The decisions and tests of each.
    paths: Vec<(Vec<u32>, Cow<'a, [Test]>)>,
    cuts: Vec<Vec<u32>>,
}

/// Numbers the distinct items.
struct Table<K, T> {
    numbers: FxHashMap<K, u32>,
    items: Vec<T>,
    key: fn(&T) -> K,
}

impl Packed {
    pub(super) fn new(Findings { analysis, path_examples, .. }: &Findings) -> Self {
        let found = &analysis.exploration;
        let mut decisions = Table::new(|decision: &Arc<Decision>| decision.hash);
        let mut blocks = Table::new(|(function, block): &(Name, BlockId)| (function.as_ptr(), *block));
        let rows: Vec<_> = (found.paths.iter().zip(&analysis.ids).zip(path_examples))
            .map(|((path, id), example)| Row {
                id: id.into(),
                blocks: blocks.numbers(&path.blocks),
                condition: (&path.condition).into(),
                example: WholeExample(example.clone()),
            })
            .collect();
        let details = Details {
            paths: found
                .paths
                .iter()
                .map(|path| (decisions.numbers(&path.decisions), (&path.tests).into()))
                .collect(),
            cuts: found.cuts.iter().map(|cut| decisions.numbers(&cut.decisions)).collect(),
        };
        Self {
            decisions: decisions.items,
            blocks: blocks.items,
            ends: found.paths.iter().map(|path| path.end.clone()).collect(),
            rows: shrink(&rows),
            details: shrink(&details),
        }
    }

    pub(super) fn unpack(&self, summary: &Findings) -> Findings {
        let (mut findings, details): (_, Details) = (self.listing(summary), expand(&self.details));
        let found = &mut findings.analysis.exploration;
        for (cut, decisions) in found.cuts.iter_mut().zip(details.cuts) {
            cut.decisions = look_up(&self.decisions, &decisions);
        }
        for (path, (decisions, tests)) in found.paths.iter_mut().zip(details.paths) {
            (path.decisions, path.tests) = (look_up(&self.decisions, &decisions), tests.into_owned());
        }
        findings
    }

    /// With no decisions and no tests.
    pub(super) fn listing(&self, summary: &Findings) -> Findings {
        let (mut analysis, mut path_examples) = (summary.analysis.clone(), vec![]);
        for (row, end) in expand::<Vec<Row>>(&self.rows).into_iter().zip(&self.ends) {
            analysis.ids.push(row.id.into_owned());
            path_examples.push(row.example.0);
            analysis.exploration.paths.push(Path {
                decisions: vec![],
                condition: row.condition.into_owned(),
                blocks: look_up(&self.blocks, &row.blocks),
                end: end.clone(),
                tests: vec![],
            });
        }
        Findings { analysis, path_examples, fault_examples: summary.fault_examples.clone() }
    }
}

impl<K: Hash + Eq, T: Clone> Table<K, T> {
    fn new(key: fn(&T) -> K) -> Self {
        Self { numbers: FxHashMap::default(), items: vec![], key }
    }

    fn numbers(&mut self, items: &[T]) -> Vec<u32> {
        let number = |item: &T| {
            *self.numbers.entry((self.key)(item)).or_insert_with(|| {
                self.items.push(item.clone());
                self.items.len() as u32 - 1
            })
        };
        items.iter().map(number).collect()
    }
}

fn shrink(value: &impl Serialize) -> Box<[u8]> {
    let bytes = postcard::to_allocvec(value).expect("every list has a known length");
    // A copy, since the first is made with room for the worst case.
    lz4_flex::compress_prepend_size(&bytes)[..].into()
}

fn expand<T: DeserializeOwned>(bytes: &[u8]) -> T {
    let bytes = lz4_flex::decompress_size_prepended(bytes).expect("they never left this process");
    postcard::from_bytes(&bytes).expect("they never left this process")
}

fn look_up<T: Clone>(items: &[T], numbers: &[u32]) -> Vec<T> {
    numbers.iter().map(|number| items[*number as usize].clone()).collect()
}
