//! Findings in few bytes. Paths repeat each other's decisions, blocks and words, so they shrink well.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

use pathlens_explore::{Decision, Path, Place, Test};
use pathlens_ir::{BlockId, Name};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::analyzed::Findings;
use crate::report::WholeExample;

/// All that a summary lacks.
#[derive(Debug)]
pub(super) struct Packed {
    decisions: Vec<Arc<Decision>>,
    blocks: Vec<(Name, BlockId)>,
    ends: Vec<Place>,
    bytes: Box<[u8]>,
}

#[derive(Serialize, Deserialize)]
struct Rows<'a> {
    paths: Vec<Row<'a>>,
    cuts: Vec<Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
struct Row<'a> {
    id: Cow<'a, str>,
    decisions: Vec<u32>,
    blocks: Vec<u32>,
    condition: Cow<'a, str>,
    tests: Cow<'a, [Test]>,
    example: WholeExample,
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
        let paths = (found.paths.iter().zip(&analysis.ids).zip(path_examples))
            .map(|((path, id), example)| Row {
                id: id.into(),
                decisions: decisions.numbers(&path.decisions),
                blocks: blocks.numbers(&path.blocks),
                condition: (&path.condition).into(),
                tests: (&path.tests).into(),
                example: WholeExample(example.clone()),
            })
            .collect();
        let cuts = found.cuts.iter().map(|cut| decisions.numbers(&cut.decisions)).collect();
        let bytes = postcard::to_allocvec(&Rows { paths, cuts }).expect("every list has a known length");
        Self {
            decisions: decisions.items,
            blocks: blocks.items,
            ends: found.paths.iter().map(|path| path.end.clone()).collect(),
            // A copy, since the first is made with room for the worst case.
            bytes: lz4_flex::compress_prepend_size(&bytes)[..].into(),
        }
    }

    pub(super) fn unpack(&self, summary: &Findings) -> Findings {
        let bytes = lz4_flex::decompress_size_prepended(&self.bytes).expect("they never left this process");
        let rows: Rows = postcard::from_bytes(&bytes).expect("they never left this process");
        let (mut analysis, mut path_examples) = (summary.analysis.clone(), vec![]);
        for (cut, decisions) in analysis.exploration.cuts.iter_mut().zip(rows.cuts) {
            cut.decisions = look_up(&self.decisions, &decisions);
        }
        for (row, end) in rows.paths.into_iter().zip(&self.ends) {
            analysis.ids.push(row.id.into_owned());
            path_examples.push(row.example.0);
            analysis.exploration.paths.push(Path {
                decisions: look_up(&self.decisions, &row.decisions),
                condition: row.condition.into_owned(),
                blocks: look_up(&self.blocks, &row.blocks),
                end: end.clone(),
                tests: row.tests.into_owned(),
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

fn look_up<T: Clone>(items: &[T], numbers: &[u32]) -> Vec<T> {
    numbers.iter().map(|number| items[*number as usize].clone()).collect()
}
